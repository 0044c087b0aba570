#pragma once

/// \file
/// Indexing by tensors of indices. Indices are Long or Int, must not be negative, and are always
/// checked. subscripts.h has indexing in the manner of NumPy.
///
/// `x` may be sparse, except in scatter_reduce(). What is written to it then becomes entries, and
/// what gather() takes from it is dense. index_add() and index_copy() also take a sparse source.

#include <cstdint>
#include <optional>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Takes the slices of `x` along `dim` at a vector of indices. A sparse `x` gives a sparse result.
Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index);

/// Returns a copy of `x` in which slice i of `source` is added to slice `index[i]`, along `dim`.
Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);
/// Returns a copy of `x` in which slice i of `source` replaces slice `index[i]`, along `dim`. If
/// several go to one place, the last is kept.
Tensor index_copy(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);
/// Returns a copy of `x` whose slices at the given indices are filled with a number, or with the
/// value of a tensor without dimensions. Filling a sparse tensor with 0 keeps its pattern.
Tensor index_fill(const Tensor& x, int64_t dim, const Tensor& index, const Operand& value);

/// Returns the elements of `x` at which a Bool mask is true, as a dense vector in row-major order.
/// The two broadcast, and either may be sparse.
Tensor masked_select(const Tensor& x, const Tensor& mask);

/// Takes the elements of `x` at the given indices along `dim`. For a matrix and dimension 1,
/// `result[i][j]` is `x[i][index[i][j]]`.
Tensor gather(const Tensor& x, int64_t dim, const Tensor& index);
/// Does what gather() does, but broadcasts `x` and the indices in the other dimensions. Without
/// `dim`, both are flattened.
Tensor take_along_dim(const Tensor& x, const Tensor& indices,
                      std::optional<int64_t> dim = std::nullopt);

/// Returns a copy of `x` in which elements of `source` replace those at the given indices along
/// `dim`. For a matrix and dimension 1, `source[i][j]` goes to `x[i][index[i][j]]`. If several go
/// to one place, the last is kept. The source may also be one number for all.
Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Operand& source);
/// Returns a copy of `x` with the elements of `source` added at the places where scatter() would
/// write them. It is the adjoint of gather().
Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);

/// Returns a copy of `x` in which the elements of `source` that scatter() sends to each place are
/// reduced to one. `reduce` is "sum", "prod", "mean", "amax" or "amin". With `include_self`, the
/// element of `x` takes part too. Ties share the gradient evenly.
Tensor scatter_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self = true);

/// Encodes each index as a Long vector of length `classes` that is 1 at the index and 0 elsewhere.
/// The vectors form a new last dimension.
Tensor one_hot(const Tensor& index, int64_t classes);

/// Returns the coordinates of the elements that are not zero, with one row for each.
Tensor nonzero(const Tensor& x);

}  // namespace lacuna
