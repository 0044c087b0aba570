#pragma once

/// \file
/// Direct solvers of the linear system a·x = b. The matrix `a` is square, and dense or sparse; `b`
/// is a dense vector or matrix of the same dtype. Each solver is differentiated by solving the
/// adjoint system. It throws if the matrix is singular, or if the backward error of any row is
/// above 1e-3.

#include <memory>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// \cond INTERNAL
namespace internal {
struct LinearSystem;
}
/// \endcond

/// The options of solve() and factorize().
struct SolveOptions {
  /// Whether to factorise by Cholesky instead of LU. The matrix must then be symmetric within
  /// rounding, with both triangles stored.
  bool positive_definite = false;
};

/// Solves a·x = b by a direct factorisation in double precision. Backward reuses the factors. A
/// sparse matrix must be on the CPU, and keeps the analysis of its pattern for the next solve.
///
/// A dense `a` may be a batch of shape [..., n, n]. Then `b` is [..., n, columns], and the leading
/// sizes broadcast; or it is a vector for each matrix or for all. A batch is solved by LU, on the
/// host.
Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options = {});

/// The factors of a matrix, as factorize() returns them. Copies share them.
class Factorization {
 public:
  /// Solves a·x = b for the values that `a` had when it was factorised. Both `a` and `b` get their
  /// gradients, however many solves and backward passes there are.
  Tensor solve(const Tensor& b) const;

 private:
  friend Factorization factorize(const Tensor& a, const SolveOptions& options);

  Factorization() = default;

  std::shared_ptr<const internal::LinearSystem> system_;
  Tensor like_;  // has the shape, dtype and device of the matrix
};

/// Factorises a matrix on the CPU, as solve() does, for many right sides. If the factors would not
/// fit in memory, it throws before it computes them, and gives their size.
Factorization factorize(const Tensor& a, const SolveOptions& options = {});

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

}  // namespace lacuna
