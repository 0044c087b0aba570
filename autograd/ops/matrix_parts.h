#pragma once

/// \file
/// Triangles and diagonals. Diagonal 0 is the main one, and those above it are positive. Sparse
/// tensors give sparse results.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Keeps the elements on and below a diagonal of the last two dimensions, and makes the rest zero.
Tensor tril(const Tensor& x, int64_t diagonal = 0);
/// Keeps the elements on and above a diagonal of the last two dimensions, and makes the rest zero.
Tensor triu(const Tensor& x, int64_t diagonal = 0);

/// Takes a diagonal of dimensions `dim1` and `dim2`. Those two are removed, and the diagonal
/// becomes the last dimension. For a dense tensor the result is a view.
Tensor diagonal(const Tensor& x, int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1);

/// Copies a diagonal of a matrix, or makes a square matrix with a vector on that diagonal.
Tensor diag(const Tensor& x, int64_t offset = 0);

}  // namespace lacuna
