#pragma once

// Views share their argument's memory. Dimensions and indices may be negative, to count from the
// end.

#include <cstdint>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// A view if the strides allow one, else a copy; Tensor::view throws instead. One size may be -1.
/// A sparse tensor keeps its layout if that can have the new shape, and becomes COO otherwise.
Tensor reshape(const Tensor& x, IntArrayRef sizes);
Tensor flatten(const Tensor& x, int64_t start_dim = 0, int64_t end_dim = -1);
Tensor squeeze(const Tensor& x);
Tensor squeeze(const Tensor& x, int64_t dim);
Tensor unsqueeze(const Tensor& x, int64_t dim);

/// For sparse matrices too. Transposing swaps CSR and CSC and shares the values; COO is sorted
/// anew.
Tensor permute(const Tensor& x, IntArrayRef dims);
Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1);
Tensor t(const Tensor& x);

/// Tensor::expand. A size of -1 keeps that dimension. A sparse tensor gets copies of its entries,
/// which refuse writes.
Tensor broadcast_to(const Tensor& x, IntArrayRef sizes);

/// Of a table's sparse gradient, these are views of its rows, unless there is a step. Of any other
/// sparse tensor they are copies that refuse writes; clone() gives one that takes them.
Tensor narrow(const Tensor& x, int64_t dim, int64_t start, int64_t length);
Tensor slice(const Tensor& x, int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
             std::optional<int64_t> end = std::nullopt, int64_t step = 1);
Tensor select(const Tensor& x, int64_t dim, int64_t index);

}  // namespace lacuna
