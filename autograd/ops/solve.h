#pragma once

// Solve a x = b for a square matrix, and a dense vector or matrix `b` of its dtype. Each is
// differentiated by solving the adjoint system. A singular matrix, a backward error above 1e-3 in
// any row, and no convergence are errors.

#include <functional>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

struct SolveOptions {
  /// Uses Cholesky instead of LU. The matrix must be symmetric within rounding, with both triangles
  /// stored.
  bool positive_definite = false;
};

/// A direct solve on the CPU, in double precision. Backward reuses the factors.
Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options = {});

struct TriangularSolveOptions {
  bool upper = true;
  /// Takes the diagonal as ones, whatever is stored there.
  bool unitriangular = false;
};

/// On any device. The other triangle is ignored.
Tensor solve_triangular(const Tensor& a, const Tensor& b,
                        const TriangularSolveOptions& options = {});

struct ConjugateGradientOptions {
  /// The residual at which to stop, relative to `b`, both as they are and with each row of the
  /// system scaled to size 1. It is at most 1e-3. The default is 1e-11 for Double, else 1e-6.
  std::optional<double> tolerance = {};
  /// The default is ten for each unknown, and a hundred.
  std::optional<int64_t> max_iterations = {};
  /// Applies a positive definite approximation of the inverse to [unknowns, columns], in Float or
  /// Double. The default divides by the diagonal. Backward calls it too.
  std::function<Tensor(const Tensor&)> preconditioner = {};
};

/// Preconditioned conjugate gradients, on any device. The matrix must be positive definite, and
/// symmetric within rounding.
Tensor conjugate_gradient(const Tensor& a, const Tensor& b,
                          const ConjugateGradientOptions& options = {});

}  // namespace lacuna
