#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/train/optim/plan.h"

namespace lacuna::optim {

/// What an optimizer remembers of one parameter.
struct ParameterState {
  /// Whether these are the running values that the plan needs, for the parameter as it is now.
  bool fits(const Plan& plan, const engine::Value& parameter) const;

  /// The state after a change to the plan or to the parameter. It follows each entry to another
  /// pattern, layout, dtype or device, and to a larger shape. New entries start fresh, and running
  /// values that the plan no longer updates are dropped.
  ParameterState fitted(std::string_view op, const Plan& plan,
                        const engine::Value& parameter) const;

  std::vector<DenseTensor> tensors = {};
  std::optional<Sparsity> sparsity = {};  // whose entries they describe, for a sparse parameter
  int64_t steps = 0;
};

/// The shape of the running values for a parameter that stores numbers in this shape.
IntArrayRef state_sizes(const Plan& plan, IntArrayRef stored);

}  // namespace lacuna::optim
