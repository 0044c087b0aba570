#pragma once

#include <span>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna::dense {

/// The gradient of a parameter, whole or for some of its rows. Both tensors are contiguous.
struct RowGradient {
  DenseTensor values;
  DenseTensor rows;  // ascending, one for each row of `values`; undefined if it is whole
};

/// A rule, and the contiguous parameter and states that it changes.
struct UpdateTarget {
  /// The arguments of a kernel for rows of this width, but for the gradient.
  UpdateArgs arguments(const Launch& launch, int64_t width) const;

  UpdateRule rule;
  const DenseTensor& parameter;
  std::span<const DenseTensor> states = {};
  bool all_rows = false;       // whether rows that the gradient lacks get a gradient of zero
  uint32_t rounding_seed = 0;  // for rounding a half type stochastically
  DenseTensor omissions = {};  // a Long that counts it if a device leaves this update out
};

/// Applies the rule in one pass, and allocates nothing.
void update(const UpdateTarget& target, const RowGradient& gradient);

}  // namespace lacuna::dense
