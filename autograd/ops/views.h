#pragma once

/// \file
/// Views, which share the memory of a dense argument. Negative dimensions and indices count from
/// the end.

#include <cstdint>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Gives the elements another shape, in which one size may be -1 to be inferred. The result is a
/// view if the strides allow one, or else a copy, where Tensor::view() would throw. A sparse tensor
/// keeps its layout if that can have the new shape, and otherwise becomes COO.
Tensor reshape(const Tensor& x, IntArrayRef sizes);
/// Merges the dimensions from `start_dim` to `end_dim`, inclusive, into one, as reshape() would.
Tensor flatten(const Tensor& x, int64_t start_dim = 0, int64_t end_dim = -1);
/// Splits dimension `dim` into several, of which one size may be -1, as reshape() would.
Tensor unflatten(const Tensor& x, int64_t dim, IntArrayRef sizes);
/// Removes all dimensions of size 1.
Tensor squeeze(const Tensor& x);
/// Removes dimension `dim` if its size is 1.
Tensor squeeze(const Tensor& x, int64_t dim);
/// Inserts a dimension of size 1 at position `dim`.
Tensor unsqueeze(const Tensor& x, int64_t dim);

/// Reorders the dimensions, so that dimension i of the result is dimension `dims[i]` of `x`. Sparse
/// matrices behave as in transpose().
Tensor permute(const Tensor& x, IntArrayRef dims);
/// Moves dimension `source` to position `destination`, and keeps the order of the others; see
/// permute().
Tensor movedim(const Tensor& x, int64_t source, int64_t destination);
/// Swaps two dimensions. A CSR matrix becomes CSC and the reverse, sharing the values; a COO tensor
/// is sorted anew.
Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1);
/// Transposes a matrix, and leaves a vector or a scalar as it is; see transpose().
Tensor t(const Tensor& x);

/// Broadcasts a tensor to a shape, in which -1 keeps a dimension's size. A dense tensor gives a
/// view. A sparse one gives a copy of its entries, which cannot be written to.
Tensor broadcast_to(const Tensor& x, IntArrayRef sizes);

/// Takes `length` consecutive slices along a dimension, from `start`. Sparse tensors behave as in
/// slice().
Tensor narrow(const Tensor& x, int64_t dim, int64_t start, int64_t length);
/// Takes every `step`-th slice along a dimension, from `start` up to but not including `end`. The
/// bounds are clamped to the dimension.
///
/// A dense tensor gives a view, and so does a table's row-sparse gradient unless rows are skipped.
/// Any other sparse tensor gives a copy that cannot be written to; clone() it to get one that can.
Tensor slice(const Tensor& x, int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
             std::optional<int64_t> end = std::nullopt, int64_t step = 1);
/// Takes the slice at `index` along a dimension, and removes that dimension. Sparse tensors behave
/// as in slice().
Tensor select(const Tensor& x, int64_t dim, int64_t index);

}  // namespace lacuna
