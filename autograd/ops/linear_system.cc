#include "lacuna/autograd/ops/linear_system.h"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/sparse_products.h"
#include "lacuna/autograd/ops/statistics.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/map_reduce.h"

namespace lacuna::ops {
namespace {

constexpr double kLargestResidual = 1e-3;

struct System {
  System t() const { return {op, matrix.t(), solver}; }

  const char* op;
  sparse::Matrix matrix;
  sparse::Solver solver;
};

Tensor checked_solution(const System& system, const Tensor& values, const Tensor& b) {
  if (b.numel() == 0) return zeros_like(b);
  // Scaled columns keep sums of squares from overflowing or vanishing.
  const Tensor largest(dense::fold_of<fn::Abs>(system.op, Fold::kMax, 0, b.dense(system.op)));
  const Tensor scale = where(largest > 0, largest, 1);
  const Tensor right = b / scale;
  if (!std::isfinite(largest.amax().item<double>()))
    fail(system.op, "the right side, or its gradient, is not finite");

  const Tensor x(system.solver(right.contiguous().dense(system.op), system.matrix.transposed));
  const Tensor residuals =
      (right - spmm(system.matrix, values, x)).norm(2, 0) / right.norm(2, 0).clamp_min(1);
  if (const auto worst = residuals.amax().item<double>(); !(worst <= kLargestResidual)) {
    fail(system.op, "the matrix is singular, or too close to it: the residual is ", worst,
         " of the right side");
  }
  return x * scale;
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
  return record_jointly(system.op, x.dense(system.op), {values, b}, Adjoint{system}, values,
                        kResult);
}

}  // namespace

Tensor solve_system(const char* op, const Tensor& a, const Tensor& b, sparse::Solver solver) {
  return solve_recorded({op, as_matrix(op, a), std::move(solver)}, a.values(), b.to(a.dtype()));
}

}  // namespace lacuna::ops
