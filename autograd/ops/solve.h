#pragma once

/// \file
/// Solvers of the linear system a·x = b. The matrix `a` is square, and dense or sparse; `b` is a
/// dense vector or matrix of the same dtype. Each solver is differentiated by solving the adjoint
/// system. It throws if the matrix is singular, if the backward error of any row is above 1e-3, or
/// if it does not converge.

#include <functional>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The options of solve().
struct SolveOptions {
  /// Whether to factorise by Cholesky instead of LU. The matrix must then be symmetric within
  /// rounding, with both triangles stored.
  bool positive_definite = false;
};

/// Solves a·x = b by a direct factorisation, on the CPU and in double precision. Backward reuses
/// the factors.
Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options = {});

/// The options of solve_triangular().
struct TriangularSolveOptions {
  /// Whether to use the upper triangle of the matrix, or else the lower.
  bool upper = true;
  /// Whether to take the diagonal as ones, whatever is stored there.
  bool unitriangular = false;
};

/// Solves a·x = b for a triangular matrix by substitution, on any device. The other triangle is
/// ignored.
Tensor solve_triangular(const Tensor& a, const Tensor& b,
                        const TriangularSolveOptions& options = {});

/// The options of conjugate_gradient().
struct ConjugateGradientOptions {
  /// The size of the residual, relative to that of `b`, at which to stop. It must be met both by
  /// the system as given and with each row scaled to size 1. It may be at most 1e-3, and defaults
  /// to 1e-11 for Double and 1e-6 otherwise.
  std::optional<double> tolerance = {};
  /// The number of iterations after which to throw. The default is 10 × unknowns + 100.
  std::optional<int64_t> max_iterations = {};
  /// A function that applies a positive definite approximation of the matrix's inverse. Its
  /// argument has shape [unknowns, columns], and is Float or Double. The default divides by the
  /// diagonal (Jacobi). Backward calls it too.
  std::function<Tensor(const Tensor&)> preconditioner = {};
};

/// Solves a·x = b by preconditioned conjugate gradients, on any device. The matrix must be positive
/// definite, and symmetric within rounding.
Tensor conjugate_gradient(const Tensor& a, const Tensor& b,
                          const ConjugateGradientOptions& options = {});

}  // namespace lacuna
