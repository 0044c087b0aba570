#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/update.h"
#include "lacuna/tensor/kernels/update_rules.h"
#include "lacuna/train/optim/internal/parameter_state.h"

namespace lacuna::optim {

/// Everything that one parameter's update needs, so that applying it allocates nothing.
class Update {
 public:
  /// The parameter's `number` in its optimizer seeds the rounding of a half type.
  Update(std::string_view op, const Recipe& recipe, const Tensor& parameter, size_t number,
         const Tensor& grad, ParameterState& state);

  void apply();

 private:
  // The rows to update, of a parameter that is not contiguous.
  struct GatheredRows {
    std::vector<DenseTensor> states;
    DenseTensor places;
  };

  const std::vector<DenseTensor>& states() const {
    return (refitted_ ? *refitted_ : *state_).tensors;
  }
  void drop_zero_rows();
  void scale_by_row_sums(const fn::Adagrad& rule);
  void gather_rows();

  Recipe recipe_;
  DenseTensor parameter_;
  DenseTensor working_;  // the parameter, or a contiguous copy of all or some of its rows
  dense::RowGradient gradient_;
  DenseTensor row_squares_;  // to be added to the sum of each of the gradient's rows
  std::optional<GatheredRows> gathered_;
  ParameterState* state_;
  std::optional<ParameterState> refitted_;  // the adapted state, if the old one no longer fits
  uint32_t rounding_seed_;
};

}  // namespace lacuna::optim
