#pragma once

/// \file
/// Products and block matrices that are built on those of matmul.h.

#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes beta·input + alpha·(a × b) for matrices `a` and `b`, to whose product `input` must
/// broadcast. Each may be sparse. If `beta` is 0, the values of `input` are not used.
Tensor addmm(const Tensor& input, const Tensor& a, const Tensor& b, Scalar beta = 1,
             Scalar alpha = 1);
/// Multiplies a matrix by a vector; see matmul().
Tensor mv(const Tensor& matrix, const Tensor& vector);

/// Computes the matrix of all products a[i]·b[j] of two vectors. It is sparse if either is.
Tensor outer(const Tensor& a, const Tensor& b);
/// Computes the Kronecker product, in which each element of `a` is replaced by that multiple of
/// `b`. It is sparse if either is.
Tensor kron(const Tensor& a, const Tensor& b);

/// Makes a matrix that has the given ones along its diagonal, and zeros elsewhere. A vector counts
/// as one row. They must be all dense or all sparse, and a sparse result has the layout of the
/// first.
Tensor block_diag(const std::vector<Tensor>& blocks);

}  // namespace lacuna
