#pragma once

// Indices are Long or Int, are never negative, and are always checked.

#include <cstdint>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The slices of `x` along `dim` that a vector of indices names. A sparse `x` gives a sparse
/// result.
Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index);

/// `x` with slice i of `source` added to its slice index[i].
Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);

/// For a matrix and dim 1, result[i][j] = x[i][index[i][j]]; and so on.
Tensor gather(const Tensor& x, int64_t dim, const Tensor& index);

/// The adjoints of gather: for dim 1, source[i][j] goes to x[i][index[i][j]]. Where several go to
/// one place, `scatter` keeps the last and `scatter_add` adds them all.
Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);
Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);

/// The same with "sum", "prod", "mean", "amax" or "amin". Ties share the gradient evenly.
Tensor scatter_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self = true);

/// Long, with a new last dimension that is 1 at each index and 0 elsewhere.
Tensor one_hot(const Tensor& index, int64_t classes);

/// The indices of the elements that are not zero, one to a row.
Tensor nonzero(const Tensor& x);

}  // namespace lacuna
