#pragma once

#include <span>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna::dense {

/// The gradient of a parameter, whole or for some of its rows. Both tensors are contiguous.
struct RowGradient {
  DenseTensor values;
  DenseTensor rows;  // ascending, one for each row of `values`; undefined if it is whole
};

/// Applies a rule in one pass, and allocates nothing. The parameter and its states are contiguous.
/// Rows that the gradient lacks are left alone, unless `all_rows` gives them a gradient of zero.
/// A parameter of a half type is rounded stochastically if there is a `rounding_seed`.
void update(const UpdateRule& rule, const DenseTensor& parameter,
            std::span<const DenseTensor> states, const RowGradient& gradient, bool all_rows,
            uint32_t rounding_seed = 0);

}  // namespace lacuna::dense
