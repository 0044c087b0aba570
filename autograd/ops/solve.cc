#include "lacuna/autograd/ops/solve.h"

#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/linear_system.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/scaling.h"
#include "lacuna/autograd/internal/summed_products.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/in_place.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/engine/modes.h"
#include "lacuna/sparse/algebra/solvers.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Checks a system and solves it. `prepare` takes the matrix as CSR, and returns the matrix to
// differentiate and its solver.
template <class Prepare>
Tensor solve_with(const char* op, const Tensor& a, const Tensor& b, Stability stability,
                  const Prepare& prepare) {
  const Traced traced(op);
  check_floating(op, a);
  check_same_dtype_and_device(op, a, b);
  if (a.dim() != 2 || a.size(0) != a.size(1))
    fail(op, "the matrix must be square, but its shape is ", a.sizes());
  if (dense_of(op, b).dim() < 1 || b.dim() > 2 || b.size(0) != a.size(0)) {
    fail(op, "a matrix of shape ", a.sizes(), " cannot have a right side of shape ", b.sizes());
  }
  if (a.size(0) == 0) return b.clone();
  // Every element of a dense matrix gets a gradient, so its zeros become stored entries too.
  const Tensor entries = a.is_sparse() ? a : a.sparse_mask(ones_like(a, kBool).to_sparse());
  auto [matrix, solver] = prepare(widened(op, entries).to_sparse_csr());
  const Tensor x =
      solve_system(op, matrix, b.dim() == 1 ? b.unsqueeze(1) : b, std::move(solver), stability);
  return shaped(x.to(b.dtype()), b.sizes());
}

const Pattern& pattern_of(const Tensor& a) { return sparse_of("solve", a).sparsity().pattern(); }
const DenseTensor& values_of(const Tensor& a) { return sparse_of("solve", a).values(); }

Tensor diagonal_of(const Tensor& a) { return constant("solve", a).diagonal().to_dense(); }

std::optional<int64_t> first_row(const Tensor& where) {
  const Tensor rows = where.nonzero();
  return rows.numel() > 0 ? std::optional(rows[0].item<int64_t>()) : std::nullopt;
}

// The asymmetry at (i, j) is measured against sqrt(a[i][i] · a[j][j]), which bounds that entry in a
// positive definite matrix.
void check_symmetric(const char* op, const Tensor& a, const Tensor& mirrored, DType given) {
  const double tolerance = given == kDouble  ? 0x1p-44
                           : given == kFloat ? 0x1p-17
                           : given == kHalf  ? 0x1p-9
                                             : 0x1p-6;
  const Tensor gaps = (a - mirrored).abs();
  if (!gaps.values().any().item<bool>()) return;
  const Tensor roots = diagonal_of(a).abs().sqrt();
  if (const auto entry = first_row((gaps / roots / roots.unsqueeze(1)).values() > tolerance)) {
    const Tensor place = gaps.indices().select(1, *entry);
    const auto i = place[0].item<int64_t>();
    const auto j = place[1].item<int64_t>();
    fail(op, "the matrix is not symmetric: entry ", IntArrayRef({i, j}), " is ", a[i][j].item(),
         ", and entry ", IntArrayRef({j, i}), " is ", a[j][i].item(),
         "; use solve without positive_definite, or pass (a + a.t()) / 2");
  }
}

// Averaging with the transpose removes the asymmetry from rounding, and makes the gradient
// symmetric too.
Tensor symmetrized(const char* op, const Tensor& a, DType given) {
  Tensor mirrored = a.t().to_sparse_csr();
  if (pattern_of(a).equals(pattern_of(mirrored))) mirrored = a.with_values(mirrored.values());
  check_symmetric(op, constant(op, a), constant(op, mirrored), given);
  return (a + mirrored) / 2;
}

// Row equilibration: pivoting compares entries of different rows, so each row is scaled to about 1
// before the factorisation.
sparse::Solver equilibrated_lu(const Tensor& a) {
  const Tensor units =
      power_of_two_near(typical_magnitude(a, ReducedShape("solve", a, 1, /*keepdim=*/true)));
  const Tensor balanced = a / units;
  return [units, solve = sparse::direct_solver(pattern_of(a), values_of(balanced),
                                               /*positive_definite=*/false)](
             const DenseTensor& right, bool transposed) {
    const auto divided = [&](const DenseTensor& x) {
      return dense::map<fn::Div>("solve", x, dense_of("solve", units));
    };
    return transposed ? divided(solve(right, true)) : solve(divided(right), false);
  };
}

struct Iteration {
  double tolerance;
  int64_t max_iterations;
  std::function<Tensor(const Tensor&)> preconditioner;
};

// Each column of `right` is a separate problem, which stops changing once it has converged. The
// residual must be small both as it is and with each row scaled to size 1, so that rows of small
// magnitude count too.
Tensor iterate(const Tensor& a, const Tensor& right, const Iteration& options) {
  constexpr std::string_view kOp = "conjugate_gradient";
  const NoGradGuard no_grad;
  const AutocastGuard exact(kFloat);
  const auto precondition = [&](const Tensor& residual) {
    Tensor z = options.preconditioner(residual);
    if (dense_of(kOp, z).sizes() != residual.sizes()) {
      fail(kOp, "the preconditioner turned shape ", residual.sizes(), " into ", z.sizes());
    }
    return z;
  };
  const auto dot = [](const Tensor& u, const Tensor& v) { return sum_of_products(u, v, 0); };
  const auto update = [&](const Tensor& out, const Tensor& from, const Tensor& along,
                          const Tensor& factor) {
    dense::map_into<fn::AddScaled>(kOp, dense_of(kOp, out), dense_of(kOp, from),
                                   dense_of(kOp, along), dense_of(kOp, factor));
  };
  const Tensor row_scales = 1 / a.abs().sum(1, true);
  const auto worst_row = [&](const Tensor& r) {
    return Tensor(dense::fold_of<fn::AbsMul>(kOp, Fold::kMax, 0, dense_of(kOp, r),
                                             dense_of(kOp, row_scales)));
  };

  const Tensor unit = typical_magnitude(right, ReducedShape(kOp, right, 0, /*keepdim=*/true));
  const Tensor b = right / unit;
  const Tensor enough = dot(b, b) * std::pow(options.tolerance, 2);
  const Tensor enough_in_a_row = worst_row(b) * options.tolerance;
  const Tensor x = zeros_like(b);
  const Tensor residual = b.clone();
  const Tensor direction = zeros_like(b);
  Tensor last_overlap = ones_like(enough);
  for (int64_t iteration = 0;; ++iteration) {
    Tensor is_active = dot(residual, residual) > enough;
    if (!is_active.all().item<bool>()) {
      is_active = is_active | (worst_row(residual) > enough_in_a_row);
      if (!is_active.any().item<bool>()) return x * unit;
    }
    if (iteration >= options.max_iterations) {
      fail(kOp, "it has not converged after ", iteration,
           " iterations; the matrix may be singular, or need a better preconditioner");
    }
    const Tensor z = precondition(residual);
    const Tensor overlap = dot(residual, z);
    update(direction, z, direction, where(is_active, overlap / last_overlap, 0));
    const Tensor image = matmul(a, direction);
    const Tensor curvature = dot(direction, image);
    if (!(where(is_active, curvature, 1).amin().item<double>() > 0))
      fail(kOp, "the matrix is not positive definite");
    const Tensor step = where(is_active, overlap / curvature, 0);
    update(x, x, direction, step);
    update(residual, residual, image, -step);
    last_overlap = overlap;
  }
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options) {
  return solve_with("solve", a, b, Stability::kToBeChecked, [&](const Tensor& csr) {
    if (!a.is_cpu()) {
      fail("solve", "a direct solve runs on the cpu, not on ", a.device(),
           "; use conjugate_gradient or solve_triangular there, or move the operands with cpu()");
    }
    if (!options.positive_definite) {
      const Tensor matrix = csr.to(kDouble);
      return std::pair(matrix, equilibrated_lu(constant("solve", matrix)));
    }
    const Tensor matrix = symmetrized("solve", csr.to(kDouble), a.dtype());
    return std::pair(matrix, sparse::direct_solver(pattern_of(matrix), values_of(matrix),
                                                   /*positive_definite=*/true));
  });
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularSolveOptions& options) {
  constexpr const char* kOp = "solve_triangular";
  return solve_with(kOp, a, b, Stability::kProven, [&](const Tensor& csr) {
    const sparse::Triangle part =
        sparse::triangle_of(pattern_of(csr), options.upper, options.unitriangular);
    Tensor matrix =
        make_sparse({part.pattern, kSparseCsr}, take_distinct(csr.values(), part.entries));
    if (options.unitriangular) {
      matrix = matrix + sparse_eye(a.size(0), matrix.options());
    } else if (part.diagonal.numel() < a.size(0) ||
               !take_distinct(Tensor(values_of(csr)), part.diagonal).all().item<bool>()) {
      fail(kOp, "the matrix is singular: the diagonal entry of row ",
           first_row(diagonal_of(matrix) == 0).value_or(0), " is zero or not stored");
    }
    return std::pair(
        matrix, sparse::triangular_solver(pattern_of(matrix), values_of(matrix), options.upper));
  });
}

Tensor conjugate_gradient(const Tensor& a, const Tensor& b,
                          const ConjugateGradientOptions& options) {
  static constexpr const char* kOp = "conjugate_gradient";
  return solve_with(kOp, a, b, Stability::kToBeChecked, [&](const Tensor& csr) {
    const Tensor matrix = symmetrized(kOp, csr, a.dtype());
    const Tensor diagonal = diagonal_of(matrix).unsqueeze(1);
    if (const auto row = first_row(~(diagonal.flatten() > 0))) {
      fail(kOp, "the matrix is not positive definite: the diagonal entry of row ", *row,
           " is not positive");
    }
    Iteration chosen = {options.tolerance.value_or(a.dtype() == kDouble ? 1e-11 : 1e-6),
                        options.max_iterations.value_or(10 * a.size(0) + 100),
                        options.preconditioner};
    if (!chosen.preconditioner)
      chosen.preconditioner = [diagonal](const Tensor& r) { return r / diagonal; };
    if (!(chosen.tolerance > 0 && chosen.tolerance <= 1e-3))
      fail(kOp, "the tolerance must be in (0, 1e-3], not ", chosen.tolerance);
    return std::pair(matrix,
                     [fixed = constant(kOp, matrix), chosen](const DenseTensor& right, bool) {
                       return dense_of(kOp, iterate(fixed, Tensor(right), chosen));
                     });
  });
}

}  // namespace lacuna
