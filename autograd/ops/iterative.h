#pragma once

/// \file
/// Iterative solvers of the linear system a·x = b, on any device.
///
/// The matrix is square, and dense or sparse; `b` is a dense vector or matrix of the same dtype.
/// Each solver is differentiated by solving the adjoint system. It throws if it does not converge,
/// or if the backward error of any row is above 1e-3.

#include <functional>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// A function that multiplies a matrix of shape [unknowns, columns] by a square matrix, or by an
/// approximation of its inverse. Its argument is Float or Double.
using LinearOperator = std::function<Tensor(const Tensor&)>;

/// The options of conjugate_gradient().
struct ConjugateGradientOptions {
  /// The size of the residual, relative to that of `b`, at which to stop. It must be met both by
  /// the system as given and with each row scaled to size 1. It may be at most 1e-3, and defaults
  /// to 1e-11 for Double and 1e-6 otherwise.
  std::optional<double> tolerance = {};
  /// The number of iterations after which to throw. The default is 10 × unknowns + 100.
  std::optional<int64_t> max_iterations = {};
  /// A positive definite approximation of the matrix's inverse, such as incomplete_lu() gives. The
  /// default divides by the diagonal (Jacobi). Backward calls it too.
  LinearOperator preconditioner = {};
};

/// Solves a·x = b by preconditioned conjugate gradients. The matrix must be positive definite, and
/// symmetric within rounding.
Tensor conjugate_gradient(const Tensor& a, const Tensor& b,
                          const ConjugateGradientOptions& options = {});

/// The same for a matrix that is given as a function, which is trusted to be symmetric. There is no
/// default preconditioner.
///
/// The tensors that `a` uses get their gradients. Backward calls it again, so what it captures must
/// stay alive and unchanged until then. If any of those tensors requires a gradient, a second
/// derivative throws.
Tensor conjugate_gradient(const LinearOperator& a, const Tensor& b,
                          const ConjugateGradientOptions& options = {});

/// The options of gmres().
struct GmresOptions {
  /// The size of the residual, relative to that of `b`, at which to stop, once each row of a matrix
  /// is scaled to size 1. It may be at most 1e-3, and defaults to 1e-11 for Double and 1e-6
  /// otherwise.
  std::optional<double> tolerance = {};
  /// The number of iterations after which to throw. The default is 10 × unknowns + 100.
  std::optional<int64_t> max_iterations = {};
  /// An approximation of the matrix's inverse, such as incomplete_lu() gives. The default divides
  /// by the diagonal. Backward applies its transpose, which it finds by differentiating it.
  LinearOperator preconditioner = {};
  /// The number of iterations after which it starts again, and so the number of vectors that it
  /// keeps.
  int64_t restart = 50;
};

/// Solves a·x = b for any nonsingular matrix, by restarted GMRES.
Tensor gmres(const Tensor& a, const Tensor& b, const GmresOptions& options = {});

/// The same for a matrix that is given as a function, as in conjugate_gradient(). Backward
/// differentiates that function to multiply by its transpose.
Tensor gmres(const LinearOperator& a, const Tensor& b, const GmresOptions& options = {});

/// Returns a preconditioner that solves with the LU factors of `a` that have no fill, ILU(0). For a
/// positive definite matrix that is the incomplete Cholesky factorisation, and so it suits
/// conjugate_gradient() and lobpcg() too. The factors are computed on the host, and the whole
/// diagonal must be nonzero.
LinearOperator incomplete_lu(const Tensor& a);

}  // namespace lacuna
