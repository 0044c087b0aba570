#pragma once

// Triangles and diagonals. Diagonal 0 is the main one, and those above it are positive. Sparse
// tensors give sparse results.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The elements of the last two dimensions on and below, or on and above, a diagonal.
Tensor tril(const Tensor& x, int64_t diagonal = 0);
Tensor triu(const Tensor& x, int64_t diagonal = 0);

/// A diagonal of two dimensions, as a new last one in their place. Of a dense tensor it is a view.
Tensor diagonal(const Tensor& x, int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1);

/// A copy of a matrix's diagonal, or the square matrix that has a vector there.
Tensor diag(const Tensor& x, int64_t offset = 0);

}  // namespace lacuna
