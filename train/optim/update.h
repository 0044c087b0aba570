#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/kernels/update_rules.h"
#include "lacuna/tensor/ops/update.h"

namespace lacuna::optim {

/// How one parameter is to be updated.
struct Plan {
  enum class Rows : uint8_t {
    kWithGradient,  // a gradient of zero would leave a row alone anyway
    kAll,
    kNonZero,  // those whose gradient is not all zero
  };

  UpdateRule rule;
  Rows rows;
  std::span<const char* const> state_names = {};  // of the rule's running values
  double initial_state = 0;
  bool has_one_sum_for_each_row = false;  // for Adagrad
};

struct ParameterState {
  std::vector<DenseTensor> tensors;
  int64_t steps = 0;
};

/// The shape of a parameter's running values.
Dims state_sizes(const Plan& plan, const Tensor& parameter);

/// Everything that one parameter's update needs, so that applying it allocates nothing.
class Update {
 public:
  Update(std::string_view op, const Plan& plan, const Tensor& parameter, const Tensor& grad,
         ParameterState& state);
  void apply() const;

 private:
  void drop_zero_rows();
  void scale_by_row_sums(const fn::Adagrad& rule);

  Plan plan_;
  DenseTensor parameter_;
  DenseTensor working_;  // the parameter, or a contiguous copy
  dense::RowGradient gradient_;
  DenseTensor row_squares_;  // to be added to the sum of each of the gradient's rows
  ParameterState* state_;
};

}  // namespace lacuna::optim
