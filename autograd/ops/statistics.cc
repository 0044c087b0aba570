#include "lacuna/autograd/ops/statistics.h"

#include <cmath>
#include <string_view>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/reduced_shape.h"
#include "lacuna/autograd/record.h"

namespace lacuna {

using namespace ops;

namespace {

// x to a power, with a slope of zero at zero, where the true one may be infinite.
Tensor pow_flat_at_zero(const Tensor& x, double exponent) {
  if (x.is_sparse()) return x.with_values(pow_flat_at_zero(x.values(), exponent));
  const Tensor is_zero = x == 0;
  return where(is_zero, std::pow(0.0, exponent), where(is_zero, 1, x).pow(exponent));
}

Tensor variance(std::string_view op, const Tensor& x, IntArrayRef dims, bool unbiased,
                bool keepdim) {
  x.dense(op);
  const Tensor wide = widened(op, x);
  const int64_t count = ReducedShape(op, x, dims, keepdim).count();
  return (wide - wide.mean(dims, true)).square().sum(dims, keepdim) / larger(count - unbiased, 0);
}

}  // namespace

Tensor norm(const Tensor& x, double p, IntArrayRef dims, bool keepdim) {
  const Tensor wide = widened("norm", x);
  const bool is_empty = ReducedShape("norm", x, dims, keepdim).count() == 0;
  if (p < 0 && std::isfinite(p) && x.is_sparse()) fail_would_fill("norm", x);
  const auto compute = [&] {
    if (p == 0) return wide.to(kBool).sum(dims, keepdim);
    if (p == 1 || (is_empty && p > 0)) return wide.abs().sum(dims, keepdim);
    if (std::isinf(p))
      return p > 0 ? wide.abs().amax(dims, keepdim) : wide.abs().amin(dims, keepdim);
    const Tensor powers = p == 2 ? wide.square() : pow_flat_at_zero(wide.abs(), p);
    return pow_flat_at_zero(powers.sum(dims, keepdim), 1 / p);
  };
  return compute().to(x.dtype());
}

Tensor var(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  return variance("var", x, dims, unbiased, keepdim).to(x.dtype());
}

Tensor std(const Tensor& x, IntArrayRef dims, bool unbiased, bool keepdim) {
  return pow_flat_at_zero(variance("std", x, dims, unbiased, keepdim), 0.5).to(x.dtype());
}

Tensor logsumexp(const Tensor& x, IntArrayRef dims, bool keepdim) {
  constexpr std::string_view kOp = "logsumexp";
  x.dense(kOp);
  const Tensor wide = widened(kOp, x);
  const ReducedShape shape(kOp, x, dims, keepdim);
  if (shape.count() == 0) return x.sum(dims, keepdim).log();
  const Tensor largest = constant(kOp, wide).amax(dims, true);
  const Tensor shift = where(largest.isinf(), 0, largest);
  return shaped(((wide - shift).exp().sum(dims, true).log() + shift).to(x.dtype()), shape.result());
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
