#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/lookups.h"
#include "lacuna/tensor/dense/update.h"
#include "lacuna/tensor/kernels/update_rules.h"
#include "lacuna/train/optim/internal/deferral.h"
#include "lacuna/train/optim/internal/parameter_state.h"

namespace lacuna::optim {

/// Everything that one parameter's update needs, so that applying it allocates nothing.
class Update {
 public:
  /// The gradient is a tensor, or the ingredients of lookups. The parameter's `number` in its
  /// optimizer seeds the rounding of a half type.
  Update(std::string_view op, const Recipe& recipe, const Tensor& parameter, size_t number,
         const engine::Value& gradient, ParameterState& state, Deferral& deferral);

  void apply();

 private:
  // The rows to update, of a parameter that is not contiguous.
  struct GatheredRows {
    DenseTensor rows;
    DenseTensor places;
  };

  std::span<const DenseTensor> states() const {
    return std::span((refitted_ ? *refitted_ : *state_).tensors).first(recipe_.state_names.size());
  }
  bool all_rows() const { return recipe_.rows == Recipe::Rows::kAll; }
  RowStep row_step() const;
  void defer_idle_rows(int64_t listed_rows);
  void take_rows(dense::RowGradient gradient);
  void add_decay(fn::Adagrad& rule);
  void gather_rows();

  Recipe recipe_;
  DenseTensor parameter_;
  DenseTensor working_;  // the parameter, or a contiguous copy of all or some of its rows
  std::vector<DenseTensor> working_states_;  // likewise, unless they are the states themselves
  dense::RowGradient gradient_;
  std::optional<sparse::LookupUpdate> by_row_;  // in place of `gradient_`
  std::optional<GatheredRows> gathered_;
  ParameterState* state_;
  std::optional<ParameterState> refitted_;  // the adapted state, if the old one no longer fits
  Deferral* deferral_;
  Deferral renewed_;                       // if the old one serves other tensors
  std::optional<fn::IdleStep> idle_step_;  // if the rows without a gradient get it later
  uint32_t rounding_seed_;
};

}  // namespace lacuna::optim
