#include "lacuna/autograd/internal/linear_system.h"

#include <array>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/statistics.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"

namespace lacuna::internal {
namespace {

constexpr double kLargestError = 1e-3;

struct System {
  System t() const { return {op, matrix.t(), solver, stability}; }

  const char* op;
  sparse::Matrix matrix;
  sparse::Solver solver;
  Stability stability;
};

Tensor ratio(const Tensor& part, const Tensor& whole) { return where(part == 0, 0, part / whole); }

// The backward error of a row is |r| / (‖row‖₁·‖x‖∞ + |b|): by how much that row must change,
// relative to its own size, for x to be exact. It works in place, since temporaries are large
// with many right sides.
void check_residual(const System& system, const Tensor& values, const Tensor& b, const Tensor& x) {
  const auto largest = [&](const Tensor& columns) {
    return Tensor(dense::fold_of<fn::Abs>(system.op, Fold::kMax, 0, dense_of(system.op, columns)));
  };
  const Tensor row_norms = spmm(system.matrix, values.abs(), x.new_ones({x.size(0), 1}));
  const Tensor residual = spmm(system.matrix, values, x).sub_(b);
  const Tensor plain = ratio(residual.norm(2, 0), b.norm(2, 0));
  const Tensor sizes = b.abs().div_(row_norms);
  const Tensor by_row = ratio(largest(residual.div_(row_norms)), largest(sizes));
  sizes.add_(largest(x)).masked_fill_(residual == 0, 1);
  const auto error = largest(residual.div_(sizes)).amax().item<double>();
  if (!(error <= kLargestError))
    fail(system.op, "the matrix is singular, or too close to it: the backward error is ", error);

  // A singular matrix can pass the backward error test, with an x so large that b is lost in its
  // rounding, so the relative residual is tested too. Not in Float, where solvable systems can fail
  // that test.
  if (x.dtype() != kDouble) return;
  if (const auto worst = plain.minimum(by_row).amax().item<double>(); !(worst <= kLargestError)) {
    fail(system.op, "the matrix is singular, or too close to it: the residual is ", worst,
         " of the right side");
  }
}

Tensor checked_solution(const System& system, const Tensor& values, const Tensor& b) {
  if (b.numel() == 0) return zeros_like(b);
  const auto check_b = [&] {
    if (!is_finite(system.op, dense_of(system.op, b)))
      fail(system.op, "the right side, or its gradient, is not finite");
  };
  if (system.stability == Stability::kToBeChecked) check_b();
  Tensor x(system.solver(dense::contiguous(dense_of(system.op, b)), system.matrix.transposed));
  if (!is_finite(system.op, dense_of(system.op, x))) {
    check_b();
    const Tensor diagonal =
        diagonal_of(make_sparse({Pattern::of(system.matrix.entries), kSparseCsr}, values));
    if (const auto row = first_row(diagonal == 0); row && system.stability == Stability::kProven)
      fail(system.op, "the matrix is singular: the diagonal entry of row ", *row,
           " is zero or not stored");
    fail(system.op, "the matrix is singular, or too close to it: the solution is not finite");
  }
  if (system.stability == Stability::kToBeChecked) check_residual(system, values, b, x);
  return x;
}

Tensor solve_recorded(const System& system, const Tensor& values, const Tensor& b);

// Both gradients come from one solve.
struct Adjoint {
  std::array<Tensor, 2> operator()(Grad g, Wanted wanted, Saved values, Saved x) const {
    const Tensor adjoint = solve_recorded(system.t(), values, g);
    return {wanted[0] ? -sddmm(system.matrix, adjoint, x) : Tensor(), adjoint};
  }

  void release() { system.solver = nullptr; }

  System system;
};

Tensor solve_recorded(const System& system, const Tensor& values, const Tensor& b) {
  const Tensor x = checked_solution(system, constant(system.op, values), constant(system.op, b));
  return record_jointly(system.op, dense_of(system.op, x), {values, b}, Adjoint{system}, values,
                        kResult);
}

}  // namespace

Tensor LinearSystem::solve(const Tensor& b) const {
  if (b.size(0) == 0) return b.clone();
  const Tensor columns = (b.dim() == 1 ? b.unsqueeze(1) : b).to(matrix.dtype());
  return shaped(
      solve_recorded({op, as_matrix(op, matrix), solver, stability}, matrix.values(), columns)
          .to(b.dtype()),
      b.sizes());
}

void check_right_side(const char* op, const Tensor& a, const Tensor& b) {
  check_same_dtype_and_device(op, a, b);
  if (dense_of(op, b).dim() < 1 || b.dim() > 2 || b.size(0) != a.size(0))
    fail(op, "a matrix of shape ", a.sizes(), " cannot have a right side of shape ", b.sizes());
}

}  // namespace lacuna::internal
