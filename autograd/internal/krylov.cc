#include "lacuna/autograd/internal/krylov.h"

#include <cmath>
#include <tuple>
#include <utility>
#include <valarray>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/scaling.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"

namespace lacuna::internal {
namespace {

// A number for each column. The host has them, since it decides when to stop.
using PerColumn = std::valarray<double>;

PerColumn on_host(const DenseTensor& row) {
  const DenseTensor numbers = dense::contiguous(dense::to_device(row, kCPU), kDouble);
  return {numbers.data<double>(), static_cast<size_t>(numbers.numel())};
}

Tensor as_row(const PerColumn& numbers, const Tensor& like) {
  return tensor(std::vector(std::begin(numbers), std::end(numbers)),
                dtype(like.dtype()).device(like.device()));
}

[[noreturn]] void fail_to_converge(const Krylov& krylov) {
  fail(krylov.op, "it has not converged after ", krylov.max_iterations,
       " iterations; the matrix may be singular, or need a better preconditioner");
}

// Solves for the right sides scaled to about 1, so that no dot product overflows.
template <class Solve>
Tensor in_units(const char* op, const Tensor& right, const Solve& solve) {
  const NoGradGuard no_grad;
  const AutocastGuard exact(kFloat);
  const Tensor unit = typical_magnitude(right, ReducedShape(op, right, 0, /*keepdim=*/true));
  return solve(right / unit) * unit;
}

// The least-squares problem of GMRES, which Givens rotations keep triangular.
class Hessenberg {
 public:
  explicit Hessenberg(double residual) : right_{residual} {}

  double residual() const { return std::abs(right_.back()); }

  // Returns false if the column adds nothing, as for a singular matrix.
  bool add_column(PerColumn column, double below) {
    for (size_t i = 0; const auto [c, s] : rotations_) {
      std::tie(column[i], column[i + 1]) =
          std::pair(c * column[i] + s * column[i + 1], c * column[i + 1] - s * column[i]);
      ++i;
    }
    double& last = column[rotations_.size()];
    const double length = std::hypot(last, below);
    if (!(length > 0)) return false;
    const auto [c, s] = rotations_.emplace_back(last / length, below / length);
    last = length;
    right_.push_back(-s * right_.back());
    right_[columns_.size()] *= c;
    columns_.push_back(std::move(column));
    return true;
  }

  PerColumn solution() const {
    PerColumn y(right_.data(), columns_.size());
    for (size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  std::vector<double> right_;
  std::vector<std::pair<double, double>> rotations_;
  std::vector<PerColumn> columns_;
};

// The preconditioner is applied on the right, so the residual that is minimised is the true one.
Tensor gmres_column(const Krylov& krylov, const Tensor& b, int64_t restart) {
  const char* op = krylov.op;
  const auto scaled = [&](const Tensor& r) {
    return krylov.row_scales.defined() ? r * krylov.row_scales : r;
  };
  const auto step_for = [&](const Tensor& v) {
    return precondition(op, krylov.preconditioner,
                        krylov.row_scales.defined() ? v / krylov.row_scales : v);
  };
  const auto length_of = [](const Tensor& v) { return v.norm().item<double>(); };
  const double enough = krylov.tolerance * length_of(scaled(b));
  const Tensor basis = b.new_empty({restart, b.size(0)});
  Tensor x = zeros_like(b);
  double stalls_above = HUGE_VAL;
  for (int64_t iteration = 0;;) {
    Tensor next = scaled(b - apply_operator(op, krylov.multiply, x));
    double length = length_of(next);
    if (length <= enough || length > stalls_above) return x;
    const double start = length;
    Hessenberg problem(length);
    int64_t size = 0;
    while (size < restart && !(problem.residual() <= enough)) {
      if (iteration++ >= krylov.max_iterations) fail_to_converge(krylov);
      const Tensor known = basis.narrow(0, 0, ++size);
      const Tensor latest = next / length;
      known[size - 1].copy_(latest.flatten());
      // Classical Gram-Schmidt, done twice, is as accurate as the modified form and needs only
      // products.
      next = scaled(apply_operator(op, krylov.multiply, step_for(latest)));
      PerColumn column(size);
      for (int round = 0; round < 2; ++round) {
        const Tensor overlaps = matmul(known, next);
        next = next - matmul(known.t(), overlaps);
        column += on_host(dense_of(op, overlaps));
      }
      length = length_of(next);
      if (!problem.add_column(std::move(column), length))
        fail(op, "the matrix or its preconditioner is singular, or not finite");
    }
    x = x +
        step_for(matmul(basis.narrow(0, 0, size).t(), as_row(problem.solution(), b).unsqueeze(1)));
    // If it seemed to converge, but the true residual has not even halved, rounding allows no
    // better.
    stalls_above = problem.residual() <= enough ? start / 2 : HUGE_VAL;
  }
}

}  // namespace

Tensor apply_operator(const char* op, const LinearOperator& f, const Tensor& x) {
  Tensor y = f(x);
  if (dense_of(op, y).sizes() != x.sizes())
    fail(op, "an operator or a preconditioner turned shape ", x.sizes(), " into ", y.sizes());
  check_same_device(op, x.device(), y.device());
  if (y.dtype() != x.dtype()) y = y.to(x.dtype());
  return y;
}

// The residual must be small both as it is and with each row scaled to size 1, so that rows of
// small magnitude count too.
Tensor Krylov::conjugate_gradient(const Tensor& right) const {
  const auto dot = [&](const Tensor& u, const Tensor& v) {
    return on_host(dense::sum_of<fn::Mul>(op, 0, 1, dense_of(op, u), dense_of(op, v)));
  };
  const auto worst_row = [&](const Tensor& r) {
    return row_scales.defined() ? on_host(dense::fold_of<fn::AbsMul>(
                                      op, Fold::kMax, 0, dense_of(op, r), dense_of(op, row_scales)))
                                : PerColumn(r.size(1));
  };
  const auto update = [&](const Tensor& out, const Tensor& from, const Tensor& along,
                          const PerColumn& factors) {
    dense::map_into<fn::AddScaled>(
        op, dense_of(op, out), dense_of(op, from), dense_of(op, along),
        factors.size() == 1 ? dense::number(factors[0]) : dense_of(op, as_row(factors, out)));
  };
  return in_units(op, right, [&](const Tensor& residual) {
    const PerColumn enough = dot(residual, residual) * (tolerance * tolerance);
    const PerColumn enough_in_a_row = worst_row(residual) * tolerance;
    Tensor x = zeros_like(residual);
    const Tensor direction = zeros_like(residual);
    PerColumn last_overlap(1, enough.size());
    for (int64_t iteration = 0;; ++iteration) {
      const Tensor z = precondition(op, preconditioner, residual);
      const PerColumn overlap = dot(residual, z);
      // The overlap bounds the residual, which usually saves measuring that.
      std::valarray<bool> is_done = overlap * least_eigenvalue <= enough;
      if (is_done.max()) is_done &= dot(residual, residual) <= enough;
      if (is_done.max()) is_done &= worst_row(residual) <= enough_in_a_row;
      if (is_done.min()) return x;
      if (iteration >= max_iterations) fail_to_converge(*this);

      PerColumn factors = overlap / last_overlap;
      factors[is_done] = 0;
      update(direction, z, direction, factors);
      const Tensor image = apply_operator(op, multiply, direction);
      const PerColumn curvature = dot(direction, image);
      if (!std::valarray<bool>(is_done || curvature > 0.0).min())
        fail(op, "the matrix is not positive definite");
      factors = overlap / curvature;
      factors[is_done] = 0;
      update(x, x, direction, factors);
      update(residual, residual, image, -factors);
      last_overlap = overlap;
    }
  });
}

Tensor Krylov::gmres(const Tensor& right, int64_t restart) const {
  return in_units(op, right, [&](const Tensor& b) {
    std::vector<Tensor> columns = b.split(1, 1);
    for (Tensor& column : columns)
      column = gmres_column(*this, column.contiguous(), smaller(restart, b.size(0)));
    return cat(columns, 1);
  });
}

}  // namespace lacuna::internal
