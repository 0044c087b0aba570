#pragma once

/// \file
/// Cumulative sums and products of dense tensors. Integers and Bool give Long.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the cumulative sums along a dimension.
Tensor cumsum(const Tensor& x, int64_t dim);

/// Computes the cumulative products along a dimension. Its derivatives are exact even where
/// elements are zero.
Tensor cumprod(const Tensor& x, int64_t dim);

}  // namespace lacuna
