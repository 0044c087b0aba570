#include "lacuna/autograd/ops/statistics.h"

#include <cmath>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/internal/scaling.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// x to a power, with a slope of zero at zero, where the true one may be infinite.
Tensor pow_flat_at_zero(const Tensor& x, double exponent) {
  if (x.is_sparse()) return x.with_values(pow_flat_at_zero(x.values(), exponent));
  const auto derivative = [exponent](Grad g, Saved x_) {
    const Tensor is_zero = x_ == 0;
    return where(is_zero, 0, weigh(g * exponent, where(is_zero, 1, x_).pow(exponent - 1)));
  };
  return record("pow", dense_of("pow", constant("pow", x).pow(exponent)), wrt(x, derivative, x));
}

// This and `variance` return the compute dtype.
Tensor sum_of_squares(const Tensor& x, IntArrayRef dims, bool keepdim) {
  constexpr const char* kOp = "norm";
  if (x.is_sparse()) return widened(kOp, x).square().sum(dims, keepdim);
  const ReducedShape shape(kOp, x, dims, keepdim);
  const DenseTensor total = dense::sum_of<fn::Square>(kOp, shape.dims(), 1, dense_of(kOp, x));
  return record(kOp, dense::reshape(total, shape.result()),
                wrt(x, [shape](Grad g, Saved x_) { return weigh(shape.expand(g + g), x_); }, x));
}

Tensor variance(const char* op, const Tensor& x, const ReducedShape& shape, bool unbiased) {
  const int64_t freedom = larger(shape.count() - unbiased, 0);
  const auto derivative = [=](Grad g, Saved x_) {
    const Tensor near_zero = widened(op, x_) - pivot_of(x_, shape);
    return shape.expand(g * 2 / freedom) * (near_zero - near_zero.mean(shape.dims(), true));
  };
  const DenseTensor& elements = dense_of(op, x);
  const DenseTensor pivot = dense_of(op, pivot_of(x, shape));
  const DenseTensor offset =
      dense::sum_of<fn::Sub>(op, shape.dims(), shape.count(), elements, pivot);
  const DenseTensor result =
      dense::sum_of<fn::SquaredDeviation>(op, shape.dims(), freedom, elements, pivot, offset);
  return record(op, dense::reshape(result, shape.result()), wrt(x, derivative, x));
}

// The variance, or its root.
Tensor spread_of(const char* op, const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim,
                 bool takes_root) {
  const Traced traced(op);
  dense_of(op, x);
  check_floating(op, x);
  const ReducedShape shape(op, x, dims, keepdim);
  if (x.is_cpu()) {
    const Tensor plain = variance(op, x, shape, unbiased);
    if (is_known_in_range(plain, 1))
      return (takes_root ? pow_flat_at_zero(plain, 0.5) : plain).to(reduced_dtype(x.dtype()));
  }
  const Tensor kept = power_of_two_near(typical_magnitude(x, shape));
  const Tensor unit = kept.reshape(shape.result());
  const Tensor scaled = variance(op, unrounded(x) / kept, shape, unbiased);
  return ((takes_root ? pow_flat_at_zero(scaled, 0.5) : scaled * unit) * unit)
      .to(reduced_dtype(x.dtype()));
}

// An element that is +∞ decides a norm or a logsumexp alone, so it takes the whole gradient.
Tensor unless_infinite(const Tensor& result, const Tensor& x, const ReducedShape& shape) {
  if (!is_recorded(x) || shape.count() == 0) return result;
  if (x.is_cpu() && !(result == HUGE_VAL).any().item<bool>()) return result;
  const Tensor largest = x.amax(shape.dims(), true).reshape(result.sizes());
  return where(largest == HUGE_VAL, largest, result);
}

// For a finite p that is not 0.
Tensor power_norm(const Tensor& x, double p, IntArrayRef dims, bool keepdim) {
  const auto root_of_powers = [&](const Tensor& y) {
    return pow_flat_at_zero(p == 2 ? sum_of_squares(y, dims, keepdim)
                                   : pow_flat_at_zero(unrounded(y).abs(), p).sum(dims, keepdim),
                            1 / p);
  };
  if (x.is_cpu()) {
    if (Tensor plain = root_of_powers(x); is_known_in_range(plain, p)) return plain;
  }
  const ReducedShape shape("norm", x, dims, keepdim);
  const Tensor unit = typical_magnitude(x, shape, /*largest=*/p > 0);
  const Tensor scaled = root_of_powers(unrounded(x) / unit) * unit.reshape(shape.result());
  return p > 0 ? unless_infinite(scaled, x, shape) : scaled;
}

}  // namespace

Tensor norm(const Tensor& x, double p, IntArrayRef dims, bool keepdim) {
  const Traced traced("norm");
  check_floating("norm", x);
  if (p == 2) return power_norm(x, p, dims, keepdim).to(reduced_dtype(x.dtype()));
  const Tensor wide = widened("norm", x);
  const bool is_empty = ReducedShape("norm", x, dims, keepdim).count() == 0;
  if (p < 0 && std::isfinite(p) && x.is_sparse()) fail_would_fill("norm", x);
  const auto compute = [&] {
    if (p == 0) return wide.to(kBool).sum(dims, keepdim);
    if (p == 1 || (is_empty && p > 0)) return wide.abs().sum(dims, keepdim);
    if (std::isinf(p))
      return p > 0 ? wide.abs().amax(dims, keepdim) : wide.abs().amin(dims, keepdim);
    return power_norm(wide, p, dims, keepdim);
  };
  return compute().to(reduced_dtype(x.dtype()));
}

Tensor var(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  return spread_of("var", x, dims, unbiased, keepdim, /*takes_root=*/false);
}

Tensor std(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  return spread_of("std", x, dims, unbiased, keepdim, /*takes_root=*/true);
}

Tensor logsumexp(const Tensor& x, IntArrayRef dims, bool keepdim) {
  constexpr const char* kOp = "logsumexp";
  const Traced traced(kOp);
  const Tensor wide = widened(kOp, x);
  const Tensor plain(dense_of(kOp, wide));
  const ReducedShape shape(kOp, x, dims, keepdim);
  const Tensor largest = shape.count() > 0 ? plain.amax(dims, true) : plain.sum(dims, true);
  const Tensor shift = where(largest.isinf(), 0, largest);
  // Composed this way, the derivative is a softmax of the shifted values, which stays accurate
  // however large the shift. Where every element is −∞ the sum is 0, and no gradient passes.
  const Tensor total = (wide - shift).exp().sum(dims, true);
  const Tensor result = unless_infinite(stop_at_masks(kOp, total.log() + shift), wide, shape);
  return shaped(result, shape.result()).to(reduced_dtype(x.dtype()));
}

Tensor Tensor::norm(double p, IntArrayRef dims, bool keepdim) const {
  return lacuna::norm(*this, p, dims, keepdim);
}
Tensor Tensor::var(IntArrayRef dims, bool unbiased, bool keepdim) const {
  return lacuna::var(*this, dims, unbiased, keepdim);
}
Tensor Tensor::std(IntArrayRef dims, bool unbiased, bool keepdim) const {
  return lacuna::std(*this, dims, unbiased, keepdim);
}
Tensor Tensor::logsumexp(IntArrayRef dims, bool keepdim) const {
  return lacuna::logsumexp(*this, dims, keepdim);
}

}  // namespace lacuna
