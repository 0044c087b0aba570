#pragma once

/// \file
/// Decompositions of dense square matrices, or of batches of shape [..., n, n].
///
/// They compute on the host and in double precision, whatever the device and dtype, and so suit
/// matrices of up to a few hundred rows. A matrix that must be symmetric needs both its triangles,
/// and gets a symmetric gradient.

#include <tuple>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Returns the lower triangular L for which L·Lᵀ is `a`, or with `upper` its transpose. It throws
/// unless `a` is symmetric and positive definite.
Tensor cholesky(const Tensor& a, bool upper = false);

/// Returns the inverse of a matrix, and throws if it is singular. To solve a system, solve() is
/// faster and more accurate.
Tensor inverse(const Tensor& a);

/// Returns the logarithm of the determinant: NaN if that is negative, and −∞ if it is zero.
Tensor logdet(const Tensor& a);

/// Returns the eigenvalues of a symmetric matrix in ascending order, and its unit eigenvectors as
/// columns. Eigenvectors have no derivative where two eigenvalues are equal.
std::tuple<Tensor, Tensor> eigh(const Tensor& a);

}  // namespace lacuna
