#include "lacuna/autograd/ops/statistics.h"

#include <cmath>
#include <string_view>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/reduced_shape.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/map_reduce.h"
#include "lacuna/tensor/ops/views.h"
#include "lacuna/tensor/trace.h"

namespace lacuna {

using namespace ops;

namespace {

// x to a power, with a slope of zero at zero, where the true one may be infinite.
Tensor pow_flat_at_zero(const Tensor& x, double exponent) {
  if (x.is_sparse()) return x.with_values(pow_flat_at_zero(x.values(), exponent));
  const auto derivative = [exponent](Grad g, Saved x_) {
    const Tensor is_zero = x_ == 0;
    return where(is_zero, 0, g * exponent * where(is_zero, 1, x_).pow(exponent - 1));
  };
  return record("pow", constant("pow", x).pow(exponent).dense("pow"), wrt(x, derivative, x));
}

// These two give the compute dtype.
Tensor sum_of_squares(const Tensor& x, IntArrayRef dims, bool keepdim) {
  constexpr const char* kOp = "norm";
  if (x.is_sparse()) return widened(kOp, x).square().sum(dims, keepdim);
  const ReducedShape shape(kOp, x, dims, keepdim);
  const DenseTensor total = dense::sum_of<fn::Square>(kOp, shape.dims(), 1, x.dense(kOp));
  return record(kOp, dense::reshape(total, shape.result()),
                wrt(x, [shape](Grad g, Saved x_) { return shape.expand(g + g) * x_; }, x));
}

Tensor variance(const char* op, const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  const DenseTensor& elements = x.dense(op);
  check_floating(op, x);
  const ReducedShape shape(op, x, dims, keepdim);
  const int64_t freedom = larger(shape.count() - unbiased, 0);
  const auto derivative = [=](Grad g, Saved x_) {
    const Tensor wide = widened(op, x_);
    return shape.expand(g * 2 / freedom) * (wide - wide.mean(shape.dims(), true));
  };
  const DenseTensor mean = dense::sum_of<fn::Copy>(op, shape.dims(), shape.count(), elements);
  const DenseTensor result =
      dense::sum_of<fn::SquaredError>(op, shape.dims(), freedom, elements, mean);
  return record(op, dense::reshape(result, shape.result()), wrt(x, derivative, x));
}

}  // namespace

Tensor norm(const Tensor& x, double p, IntArrayRef dims, bool keepdim) {
  const Traced traced("norm");
  check_floating("norm", x);
  if (p == 2) return pow_flat_at_zero(sum_of_squares(x, dims, keepdim), 0.5).to(x.dtype());
  const Tensor wide = widened("norm", x);
  const bool is_empty = ReducedShape("norm", x, dims, keepdim).count() == 0;
  if (p < 0 && std::isfinite(p) && x.is_sparse()) fail_would_fill("norm", x);
  const auto compute = [&] {
    if (p == 0) return wide.to(kBool).sum(dims, keepdim);
    if (p == 1 || (is_empty && p > 0)) return wide.abs().sum(dims, keepdim);
    if (std::isinf(p))
      return p > 0 ? wide.abs().amax(dims, keepdim) : wide.abs().amin(dims, keepdim);
    return pow_flat_at_zero(pow_flat_at_zero(wide.abs(), p).sum(dims, keepdim), 1 / p);
  };
  return compute().to(x.dtype());
}

Tensor var(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  const Traced traced("var");
  return variance("var", x, dims, unbiased, keepdim).to(x.dtype());
}

Tensor std(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  const Traced traced("std");
  return pow_flat_at_zero(variance("std", x, dims, unbiased, keepdim), 0.5).to(x.dtype());
}

Tensor logsumexp(const Tensor& x, IntArrayRef dims, bool keepdim) {
  constexpr const char* kOp = "logsumexp";
  const Traced traced(kOp);
  const Tensor wide = widened(kOp, x);
  const Tensor plain(wide.dense(kOp));
  const ReducedShape shape(kOp, x, dims, keepdim);
  const Tensor largest = shape.count() > 0 ? plain.amax(dims, true) : plain.sum(dims, true);
  const Tensor shift = where(largest.isinf(), 0, largest);
  const Tensor result =
      ((plain - shift).exp().sum(dims, true).log() + shift).reshape(shape.result());
  const auto derivative = [shape](Grad g, Saved all, Saved y) {
    return shape.expand(g) * (all - shape.expand(y)).exp();
  };
  return record(kOp, result.dense(kOp), wrt(wide, derivative, wide, kResult)).to(x.dtype());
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
