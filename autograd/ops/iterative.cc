#include "lacuna/autograd/ops/iterative.h"

#include <array>
#include <optional>

#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/krylov.h"
#include "lacuna/autograd/internal/linear_system.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/solve.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/sparse/direct/factorize.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

template <class Options>
Krylov krylov_for(const char* op, const Tensor& b, const Options& options) {
  const double tolerance = options.tolerance.value_or(b.dtype() == kDouble ? 1e-11 : 1e-6);
  if (!(tolerance > 0 && tolerance <= 1e-3))
    fail(op, "the tolerance must be in (0, 1e-3], not ", tolerance);
  return {op,
          {},
          options.preconditioner,
          tolerance,
          options.max_iterations.value_or(10 * b.size(0) + 100)};
}

Krylov krylov_for(const char* op, const Tensor& b, const GmresOptions& options) {
  if (options.restart < 1) fail(op, "restart must be positive, not ", options.restart);
  return krylov_for<GmresOptions>(op, b, options);
}

// The transpose of a linear function is its derivative. It returns nothing if there is none.
std::optional<LinearOperator> transpose_of(const char* op, const LinearOperator& f,
                                           const Tensor& like) {
  const AutoGradMode recording(true);
  const Tensor x = zeros_like(like).requires_grad_();
  const Tensor y = apply_operator(op, f, x);
  if (!y.requires_grad()) return std::nullopt;
  const auto pull_back = [x, y](const Tensor& v) {
    return autograd::grad({y}, {x}, {v}, /*retain_graph=*/true, false, /*allow_unused=*/true)[0];
  };
  if (!pull_back(zeros_like(like)).defined()) return std::nullopt;
  return [pull_back](const Tensor& v) { return pull_back(v).to_dense(); };
}

// A preconditioner that cannot be transposed is still a preconditioner.
LinearOperator transposed_preconditioner(const Krylov& krylov, const Tensor& right) {
  if (!krylov.preconditioner) return {};
  return transpose_of(krylov.op, krylov.preconditioner, right.narrow(1, 0, 1))
      .value_or(krylov.preconditioner);
}

// Sets what a solver knows from a matrix.
Krylov with_matrix(Krylov krylov, const Tensor& csr, bool transposed) {
  const sparse::Matrix matrix = {pattern_of(csr), transposed};
  const Tensor values(values_of(csr));
  krylov.multiply = [matrix, values](const Tensor& x) { return spmm(matrix, values, x); };
  const Tensor sizes = spmm(matrix, values.abs(), values.new_ones({matrix.rows(), 1}));
  krylov.row_scales = 1 / where(sizes == 0, 1, sizes);
  return krylov;
}

LinearOperator dividing_by(const Tensor& diagonal) {
  return [inverse = 1 / diagonal.unsqueeze(1)](const Tensor& r) { return r * inverse; };
}

// Solves with an operator, or with its transpose.
using OperatorSolver = std::function<Tensor(const Tensor& right, bool transposed)>;

Tensor solve_linear(const char* op, const OperatorSolver& solver, const Tensor& b,
                    bool transposed) {
  if (!is_finite(op, dense_of(op, b))) fail(op, "the right side, or its gradient, is not finite");
  return record(op, dense_of(op, solver(constant(op, b), transposed)),
                wrt(b, [=](Grad g) { return solve_linear(op, solver, g, !transposed); }));
}

// The solution depends on the operator's own tensors as a⁻¹·(b - a(x)) does, with x held fixed.
// That gives the first derivative, but not the second.
Tensor solve_operator(const char* op, const LinearOperator& a, const Tensor& b,
                      const OperatorSolver& solver) {
  if (b.numel() == 0) return b.clone();
  const AutocastGuard exact(kFloat);
  const Tensor right = widened(op, b.dim() == 1 ? b.unsqueeze(1) : b);
  Tensor x = solve_linear(op, solver, right, /*transposed=*/false);
  const Tensor fixed = constant(op, x);
  const Tensor image = apply_operator(op, a, fixed);
  if (!((constant(op, right) - constant(op, image)).norm(2, 0) <=
        constant(op, right).norm(2, 0) * (x.dtype() == kDouble ? 1e-3 : 0.1))
           .all()
           .item<bool>())
    fail(op, "the operator is singular, or not linear: the solution leaves a large residual");
  if (image.requires_grad()) {
    const auto derivative = [op, a, solver](Grad g, Wanted /*wanted*/, Saved x_, Saved image_) {
      if (GradMode::is_enabled())
        fail(op, "a solve with an operator has no second derivative; pass a matrix");
      if (!equal(apply_operator(op, a, x_), image_))
        fail(op, "the operator has changed since the solve");
      const Tensor adjoint = solve_linear(op, solver, g, /*transposed=*/true);
      return std::array{adjoint, -adjoint};
    };
    x = record_jointly(op, dense_of(op, fixed), {right, image}, derivative, fixed,
                       constant(op, image));
  }
  return shaped(x.to(b.dtype()), b.sizes());
}

void check_operator_side(const char* op, const LinearOperator& a, const Tensor& b) {
  check_floating(op, b);
  if (!a) fail(op, "the operator is empty");
  if (dense_of(op, b).dim() < 1 || b.dim() > 2)
    fail(op, "the right side must be a vector or a matrix, but its shape is ", b.sizes());
}

}  // namespace

Tensor conjugate_gradient(const Tensor& a, const Tensor& b,
                          const ConjugateGradientOptions& options) {
  constexpr const char* kOp = "conjugate_gradient";
  const Traced traced(kOp);
  const Tensor csr = square_csr(kOp, a);
  check_right_side(kOp, a, b);
  const Tensor matrix = symmetrized(kOp, csr, a.dtype());
  const Tensor diagonal = diagonal_of(matrix);
  const double least = a.size(0) > 0 ? diagonal.min().item<double>() : 1;
  if (!(least > 0))
    fail(kOp, "the matrix is not positive definite: the diagonal entry of row ",
         first_row(~(diagonal > 0)).value_or(0), " is not positive");
  Krylov krylov = with_matrix(krylov_for(kOp, b, options), matrix, /*transposed=*/false);
  if (!krylov.preconditioner) {
    krylov.preconditioner = dividing_by(diagonal);
    krylov.least_eigenvalue = least;
  }
  const auto solver = [krylov](const DenseTensor& right, bool /*transposed*/) {
    return dense_of(krylov.op, krylov.conjugate_gradient(Tensor(right)));
  };
  return LinearSystem{kOp, matrix, solver}.solve(b);
}

Tensor conjugate_gradient(const LinearOperator& a, const Tensor& b,
                          const ConjugateGradientOptions& options) {
  constexpr const char* kOp = "conjugate_gradient";
  const Traced traced(kOp);
  check_operator_side(kOp, a, b);
  Krylov krylov = krylov_for(kOp, b, options);
  krylov.multiply = a;
  return solve_operator(kOp, a, b, [krylov](const Tensor& right, bool /*transposed*/) {
    return krylov.conjugate_gradient(right);
  });
}

Tensor gmres(const Tensor& a, const Tensor& b, const GmresOptions& options) {
  constexpr const char* kOp = "gmres";
  const Traced traced(kOp);
  const Tensor matrix = square_csr(kOp, a);
  check_right_side(kOp, a, b);
  const auto solver = [given = krylov_for(kOp, b, options), fixed = constant(kOp, matrix),
                       restart = options.restart](const DenseTensor& right, bool transposed) {
    Krylov krylov = with_matrix(given, fixed, transposed);
    if (!krylov.preconditioner) {
      const Tensor diagonal = diagonal_of(fixed);
      krylov.preconditioner =
          dividing_by(where(diagonal == 0, 1 / krylov.row_scales.flatten(), diagonal));
    } else if (transposed) {
      krylov.preconditioner = transposed_preconditioner(given, Tensor(right));
    }
    return dense_of(given.op, krylov.gmres(Tensor(right), restart));
  };
  return LinearSystem{kOp, matrix, solver}.solve(b);
}

Tensor gmres(const LinearOperator& a, const Tensor& b, const GmresOptions& options) {
  constexpr const char* kOp = "gmres";
  const Traced traced(kOp);
  check_operator_side(kOp, a, b);
  Krylov forward = krylov_for(kOp, b, options);
  forward.multiply = a;
  return solve_operator(
      kOp, a, b, [forward, restart = options.restart](const Tensor& right, bool transposed) {
        if (!transposed) return forward.gmres(right, restart);
        const auto transpose = transpose_of(forward.op, forward.multiply, right.narrow(1, 0, 1));
        if (!transpose)
          fail(forward.op, "the operator cannot be differentiated, so its transpose is unknown");
        Krylov backward = forward;
        backward.multiply = *transpose;
        backward.preconditioner = transposed_preconditioner(forward, right);
        return backward.gmres(right, restart);
      });
}

LinearOperator incomplete_lu(const Tensor& a) {
  constexpr const char* kOp = "incomplete_lu";
  const Traced traced(kOp);
  const Tensor csr = square_csr(kOp, constant(kOp, a));
  const DenseTensor values = dense_of(kOp, csr.values().to(kCPU, kDouble).contiguous());
  const Tensor factors =
      csr.with_values(Tensor(sparse::incomplete_factors(kOp, pattern_of(csr), values))
                          .to(csr.device(), csr.dtype()));
  return [lower = factors.tril(-1) + sparse_eye(a.size(0), factors.options()),
          upper = factors.triu()](const Tensor& r) {
    return solve_triangular(upper, solve_triangular(lower, r.to(lower.dtype()), {.upper = false}))
        .to(r.dtype());
  };
}

}  // namespace lacuna
