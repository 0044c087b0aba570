#pragma once

#include "lacuna/autograd/ops/iterative.h"

namespace lacuna::internal {

/// An iterative solve, outside the graph, for right sides of shape [unknowns, columns] in a compute
/// dtype.
struct Krylov {
  /// Each column is a problem of its own, which stops changing once it has converged.
  Tensor conjugate_gradient(const Tensor& right) const;
  Tensor gmres(const Tensor& right, int64_t restart) const;

  const char* op;
  LinearOperator multiply;
  LinearOperator preconditioner;  // may be empty
  double tolerance;
  int64_t max_iterations;
  Tensor row_scales = {};  // which make each row's size 1, if they are known
  /// A bound below the eigenvalues of the matrix that the preconditioner inverts.
  double least_eigenvalue = 0;
};

/// Calls a user's operator, and checks its result.
Tensor apply_operator(const char* op, const LinearOperator& f, const Tensor& x);

/// Calls `f` if there is one.
inline Tensor precondition(const char* op, const LinearOperator& f, const Tensor& x) {
  return f ? apply_operator(op, f, x) : x;
}

}  // namespace lacuna::internal
