#pragma once

// Indices are Long or Int, are never negative, and are always checked.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The slices of `x` along `dim` that a vector of indices names. A sparse `x` gives a sparse
/// result.
Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index);

/// `x` with slice i of `source` added to its slice index[i].
Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);

/// For a matrix and dim 1, result[i][j] = x[i][index[i][j]]; and so on.
Tensor gather(const Tensor& x, int64_t dim, const Tensor& index);

/// The indices of the elements that are not zero, one to a row.
Tensor nonzero(const Tensor& x);

}  // namespace lacuna
