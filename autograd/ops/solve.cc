#include "lacuna/autograd/ops/solve.h"

#include <memory>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/dense_solve.h"
#include "lacuna/autograd/internal/linear_system.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/sparse/algebra/solvers.h"
#include "lacuna/tensor/eigen/decompositions.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// The system has a copy of the values, which stays as the factors are if `a` is written to.
LinearSystem factorized(const char* op, const Tensor& a, const SolveOptions& options) {
  Tensor matrix = square_csr(op, a);
  if (!a.is_cpu())
    fail(op, "a direct solve runs on the cpu, not on ", a.device(),
         "; use conjugate_gradient, gmres or solve_triangular there, or move the operands with "
         "cpu()");
  matrix = matrix.dtype() == kDouble ? matrix.clone() : matrix.to(kDouble);
  if (a.size(0) == 0) return {op, matrix, {}};
  if (!is_finite(op, values_of(matrix))) fail(op, "the matrix is not finite");
  if (options.positive_definite) matrix = symmetrized(op, matrix, a.dtype());
  return {
      op, matrix,
      sparse::direct_solver(op, pattern_of(matrix), values_of(matrix), options.positive_definite)};
}

Tensor solve_batch(const Tensor& a, const Tensor& b, const SolveOptions& options) {
  constexpr const char* kOp = "solve";
  check_square_batch(kOp, a);
  check_same_dtype_and_device(kOp, a, b);
  const bool has_vectors =
      dense_of(kOp, b).dim() == 1 || b.sizes() == a.sizes().slice(0, a.dim() - 1);
  const Tensor right = has_vectors ? b.unsqueeze(-1) : b;
  if (right.dim() < 2 || right.size(-2) != a.size(-1))
    fail(kOp, "matrices of shape ", a.sizes(), " cannot have right sides of shape ", b.sizes());
  const Dims batch = broadcast_sizes(kOp, a.sizes().slice(0, a.dim() - 2),
                                     right.sizes().slice(0, right.dim() - 2));
  const auto expanded = [&](const Tensor& x) {
    return x.expand(concat(batch, x.sizes().slice(x.dim() - 2)));
  };
  const Tensor matrices =
      options.positive_definite ? symmetrized(kOp, widened(kOp, a), a.dtype()) : widened(kOp, a);
  if (options.positive_definite) dense::cholesky_factors(kOp, dense_of(kOp, matrices));
  const Tensor x =
      solve_dense(kOp, expanded(matrices), expanded(widened(kOp, right))).to(b.dtype());
  return has_vectors ? shaped(x, concat(batch, a.size(-1))) : x;
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options) {
  constexpr const char* kOp = "solve";
  const Traced traced(kOp);
  check_floating(kOp, a);
  if (!a.is_sparse() && (a.dim() > 2 || value_of(kOp, b).sizes().size() > 2 || !a.is_cpu()))
    return solve_batch(a, b, options);
  if (a.dim() == 2) check_right_side(kOp, a, b);
  return factorized(kOp, a, options).solve(b);
}

Factorization factorize(const Tensor& a, const SolveOptions& options) {
  const Traced traced("factorize");
  Factorization factors;
  factors.system_ = std::make_shared<const LinearSystem>(factorized("factorize", a, options));
  factors.like_ = a.new_empty({}).expand(a.sizes());
  return factors;
}

Tensor Factorization::solve(const Tensor& b) const {
  const Traced traced("solve");
  check_right_side("solve", like_, b);
  return system_->solve(b);
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularSolveOptions& options) {
  constexpr const char* kOp = "solve_triangular";
  const Traced traced(kOp);
  Tensor matrix = square_csr(kOp, a);
  check_right_side(kOp, a, b);
  const sparse::Triangle part =
      sparse::triangle_of(pattern_of(matrix), options.upper, options.unitriangular);
  if (part.entries.defined())
    matrix = make_sparse({part.pattern, kSparseCsr}, take_distinct(matrix.values(), part.entries));
  if (options.unitriangular) {
    matrix = matrix + sparse_eye(a.size(0), matrix.options());
  } else if (part.diagonal.numel() < a.size(0) || !a.is_cpu()) {
    // On the CPU, a stored zero shows in the solution.
    if (const auto row = first_row(diagonal_of(matrix) == 0))
      fail(kOp, "the matrix is singular: the diagonal entry of row ", *row,
           " is zero or not stored");
  }
  return LinearSystem{
      kOp, matrix, sparse::triangular_solver(pattern_of(matrix), values_of(matrix), options.upper),
      Stability::kProven}
      .solve(b);
}

}  // namespace lacuna
