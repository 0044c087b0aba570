#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/optim/internal/recipe.h"

namespace lacuna::optim {

/// What an optimizer remembers of one parameter.
struct ParameterState {
  /// Whether these are the running values that the recipe needs, for the parameter as it is now.
  bool fits(const Recipe& recipe, const engine::Value& parameter) const;

  /// Adapts the state to a changed recipe or parameter. Each entry keeps its running values through
  /// a change of pattern, layout, dtype or device, or a larger shape. New entries start fresh, and
  /// running values that the recipe no longer updates are dropped.
  ParameterState fitted(std::string_view op, const Recipe& recipe,
                        const engine::Value& parameter) const;

  /// Takes the updates that a device has left out, after a bad index, off the count of steps. The
  /// host waits for the device.
  void discount_omissions();

  /// Gives some rows of a dense parameter fresh running values. They ascend, and are on the CPU.
  void restart_rows(const DenseTensor& rows) const;

  std::vector<DenseTensor> tensors = {};
  double initial = 0;                     // what fresh ones are
  std::optional<Sparsity> sparsity = {};  // whose entries they describe, for a sparse parameter
  int64_t steps = 0;
  DenseTensor omissions = {};  // on CUDA, how many of the steps the device has left out
  uint64_t discounted_at = 0;  // cuda::last_raised_at() when they were last discounted
};

/// The shape of the running values for a parameter that stores numbers in this shape.
IntArrayRef state_sizes(const Recipe& recipe, IntArrayRef stored);

}  // namespace lacuna::optim
