#pragma once

// Dense decompositions by Eigen, of each matrix in the last two dimensions. They take any real
// dtype and device, and give the same, but compute on the host and in double.

#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// The lower Cholesky factors; an error unless each matrix is positive definite.
DenseTensor cholesky_factors(std::string_view op, const DenseTensor& a);

/// Solves a·x = b, where both have the same leading sizes; an error if a matrix is singular.
DenseTensor solve_each(std::string_view op, const DenseTensor& a, const DenseTensor& b);

/// The logarithms of the determinants, as matrices of one element.
DenseTensor log_determinants(const DenseTensor& a);

/// For symmetric matrices, [..., n + 1, n]: a row of ascending eigenvalues, and under each its
/// eigenvector.
DenseTensor eigenpairs(std::string_view op, const DenseTensor& a);

}  // namespace lacuna::dense
