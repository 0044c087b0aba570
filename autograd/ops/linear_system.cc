#include "lacuna/autograd/ops/linear_system.h"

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
  const Tensor largest = b.abs().amax(0);
  const Tensor scale = where(largest > 0, largest, 1);
  const Tensor right = b / scale;
  if (!largest.isfinite().all().item<bool>())
    fail(system.op, "the right side, or its gradient, is not finite");

  const Tensor x(system.solver(right.dense(system.op), system.matrix.transposed));
  const Tensor residuals =
      (right - spmm(system.matrix, values, x)).norm(2, 0) / right.norm(2, 0).clamp_min(1);
  if (const auto worst = residuals.amax().item<double>(); !(worst <= kLargestResidual)) {
    fail(system.op, "the matrix is singular, or too close to it: the residual is ", worst,
         " of the right side");
  }
  return x * scale;
}

Tensor solve_recorded(const System& system, const Tensor& values, const Tensor& b);

// Both gradients come from one adjoint solve.
class SolveNode final : public engine::Node {
 public:
  SolveNode(System system, const Tensor& values, const Tensor& b) : system_(std::move(system)) {
    add_input(values.edge());
    add_input(b.edge());
  }

  void save(const Tensor& values, const Tensor& x) {
    values_.save(values, *this);
    solution_.save(x, *this);
  }

  std::string_view name() const override { return system_.op; }

  void backward(const engine::BackwardCall& call) override {
    const Tensor values = values_.unpack(*this);
    const Tensor adjoint = solve_recorded(system_.t(), values, call.output_grads[0]);
    if (call.wanted[0])
      call.input_grads[0] = -sddmm(system_.matrix, adjoint, solution_.unpack(*this));
    call.input_grads[1] = adjoint;
  }

  void release() override {
    values_.release();
    solution_.release();
    system_.solver = nullptr;
  }

 private:
  System system_;
  engine::SavedValue values_;
  engine::SavedValue solution_;
};

Tensor solve_recorded(const System& system, const Tensor& values, const Tensor& b) {
  Tensor x = checked_solution(system, constant(system.op, values), constant(system.op, b));
  if (is_recorded(values, b)) {
    const auto node = Ref<SolveNode>::make(system, values, b);
    x.become_output_of(*node);
    node->save(values, x);
  }
  return x;
}

}  // namespace

Tensor solve_system(const char* op, const Tensor& a, const Tensor& b, sparse::Solver solver) {
  return solve_recorded({op, as_matrix(op, a), std::move(solver)}, a.values(), b.to(a.dtype()));
}

}  // namespace lacuna::ops
