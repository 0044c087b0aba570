#include "lacuna/autograd/ops/arithmetic.h"

#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_arithmetic.h"
#include "lacuna/autograd/internal/summed_products.h"
#include "lacuna/autograd/ops/compare.h"

namespace lacuna {

using namespace internal;

namespace {

// Multiplying by a single number keeps a row-sparse gradient sparse.
bool is_scaling(const Tensor& a, const Tensor& b) { return a.numel() == 1 || b.numel() == 1; }

Tensor add_scaled(const char* op, const Tensor& a, const Tensor& b, Scalar alpha) {
  if (a.is_sparse() || b.is_sparse()) return add_sparse(op, a, b, alpha);
  const Operand scale = alpha;
  return record({op, kTakesSparseGradients}, map<fn::AddScaled>(op, a, b, *scale), wrt(a, kHandOn),
                wrt(b, [alpha](Grad g) { return unrounded(g) * alpha; }));
}

Tensor pow_number(const Tensor& x, const Tensor& exponent) {
  const auto n = exponent.item<double>();
  if (x.is_sparse()) {
    if (!(n > 0)) fail_would_fill("pow", x);
    return x.with_values(pow_number(x.values(), exponent));
  }
  if (is_floating_point(dense_of("pow", x).dtype())) {
    if (n == 0) return record("pow", dense_of("pow", x.new_ones(x.sizes())), wrt(x, kFlat));
    if (n == 1) return x.clone();
    if (n == 2) return x.square();
    if (n == 0.5) return x.sqrt();
    if (n == -0.5) return x.rsqrt();
    if (n == -1) return 1 / x;
  } else if (n < 0 && !exponent.is_floating_point()) {
    fail("pow", "integers cannot be raised to the negative power ", n);
  }
  const auto derivative = [n](Grad g, Saved x_) { return weigh(g * n, pow(x_, n - 1)); };
  return record(
      "pow",
      n == 3 && x.is_floating_point() ? map<fn::Cube>("pow", x) : map<fn::Pow>("pow", x, exponent),
      wrt(x, in_steps(derivative), x));
}

template <class F>
Tensor extreme(const char* op, const Tensor& a, const Tensor& b) {
  if (a.is_sparse() || b.is_sparse())
    return combine_entries(op, a, b,
                           [op](const Tensor& x, const Tensor& y) { return extreme<F>(op, x, y); });
  const auto share = [](Grad g, Saved own, Saved other) {
    const Tensor loses = std::same_as<F, fn::Maximum> ? own < other : own > other;
    return unmasked(where(loses, 0, where(own == other, g / 2, g)), own);
  };
  DenseTensor best = map<F>(op, a, b);
  check_numbers_fit(op, best.dtype(), a, b);
  return record(op, std::move(best), wrt(a, share, a, b), wrt(b, share, b, a));
}

}  // namespace

Tensor add(const Operand& a, const Operand& b, Scalar alpha) {
  if (alpha.to<double>() != 1) return add_scaled("add", *a, *b, alpha);
  if (a->is_sparse() || b->is_sparse()) return add_sparse("add", *a, *b, 1);
  return record({"add", kTakesSparseGradients}, map<fn::Add>("add", *a, *b), wrt(*a, kHandOn),
                wrt(*b, kHandOn));
}

Tensor sub(const Operand& a, const Operand& b, Scalar alpha) {
  if (value_of("sub", *a).stored().dtype() == kBool &&
      value_of("sub", *b).stored().dtype() == kBool) {
    fail("sub", "Bool tensors cannot be subtracted; use != or convert them");
  }
  if (alpha.to<double>() != 1) return add_scaled("sub", *a, *b, -alpha);
  if (a->is_sparse() || b->is_sparse()) return add_sparse("sub", *a, *b, -1);
  return record({"sub", kTakesSparseGradients}, map<fn::Sub>("sub", *a, *b), wrt(*a, kHandOn),
                wrt(*b, [](Grad g) { return -g; }));
}

Tensor mul(const Operand& a, const Operand& b) {
  if (a->is_sparse() || b->is_sparse()) return mul_sparse(*a, *b);
  DenseTensor product = map<fn::Mul>("mul", *a, *b);
  const Op op = {"mul", is_scaling(*a, *b)};
  const auto is_summed = [&](const Tensor& x) {
    return x.requires_grad() && dense_of("mul", x).numel() < product.numel();
  };
  if (is_summed(*a) || is_summed(*b)) {
    const auto summed_to = [](const Tensor& own) {
      return [sizes = own.sizes().dims()](Grad g, Saved other) {
        return product_summed_to(g, other, sizes);
      };
    };
    return record(op, std::move(product), wrt(*a, summed_to(*a), *b), wrt(*b, summed_to(*b), *a));
  }
  return record(op, std::move(product), wrt(*a, weigh, *b), wrt(*b, weigh, *a));
}

Tensor div(const Operand& a, const Operand& b) {
  if (a->is_sparse() || b->is_sparse()) return div_sparse(*a, *b);
  DenseTensor quotient = map<fn::Div>("div", *a, *b);
  const auto by_dividend = [](Grad g, Saved b_) {
    return g.is_sparse() || is_number(b_) ? g / b_ : weigh_inversely(g, b_);
  };
  const auto by_divisor = [is_summed = b->numel() < quotient.numel()](Grad g, Saved a_, Saved b_) {
    const auto composed = [](Grad g_, Saved x, Saved y) { return weigh(-g_, x / y / y); };
    return fused<fn::DivisorBackward>(composed, g, is_summed ? unrounded(a_) : a_, b_);
  };
  return record({"div", b->numel() == 1}, std::move(quotient), wrt(*a, by_dividend, *b),
                wrt(*b, by_divisor, *a, *b));
}

Tensor pow(const Operand& base, const Operand& exponent) {
  if (is_number(*exponent)) return pow_number(*base, *exponent);
  if (exponent->is_sparse()) fail_would_fill("pow", *exponent);
  // At a base or an exponent of zero the formulas give NaN, where the limits are 0.
  const auto by_base = [](Grad g, Saved x, Saved n) {
    return weigh(g * n, pow(x, where((n == 0) & ~(x.abs() > 0), 0, n - 1)));
  };
  const auto by_exponent = [](Grad g, Saved x, Saved n, Saved y) {
    const Tensor real = y.new_ones({}) * x;  // which may be a C++ number, on no device
    return weigh(weigh(g, y), where((real == 0) & (n >= 0), 1, real).log());
  };
  return record("pow", map<fn::Pow>("pow", *base, *exponent),
                wrt(*base, in_steps(by_base), *base, *exponent),
                wrt(*exponent, in_steps(by_exponent), *base, *exponent, kResult));
}

Tensor maximum(const Operand& a, const Operand& b) {
  return extreme<fn::Maximum>("maximum", *a, *b);
}
Tensor minimum(const Operand& a, const Operand& b) {
  return extreme<fn::Minimum>("minimum", *a, *b);
}

Tensor logaddexp(const Tensor& a, const Tensor& b) {
  const auto share = [](Grad g, Saved own, Saved other) {
    const auto composed = [](Grad g_, Saved x, Saved y) {
      const Tensor cancels = x.isinf() & (x == y);
      return unmasked(g_ * (where(cancels, 0, x) - where(cancels, 0, y)).sigmoid(), x);
    };
    return fused<fn::LogAddExpBackward>(composed, g, own, other);
  };
  return record("logaddexp", map<fn::LogAddExp>("logaddexp", a, b), wrt(a, share, a, b),
                wrt(b, share, b, a));
}

Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight) {
  constexpr const char* kOp = "lerp";
  check_floating(kOp, start);
  check_same_dtype_and_device(kOp, start, end);
  if (start.is_sparse() || end.is_sparse() || weight->is_sparse()) {
    const Tensor from = unrounded(start);
    return (from + (unrounded(end) - from) * weight).to(start.dtype());
  }
  const auto by_start = [](Grad g, Saved w) {
    return is_number(w) ? g * (1 - w.item<double>()) : g * (1 - w);
  };
  const auto by_weight = [](Grad g, Saved a, Saved b) { return weigh(g, b - a); };
  return record(kOp, map<fn::Lerp>(kOp, start, end, *weight),
                wrt(start, in_steps(by_start), *weight), wrt(end, weigh, *weight),
                wrt(*weight, in_steps(by_weight), start, end));
}

Tensor Tensor::add(const Operand& other, Scalar alpha) const {
  return lacuna::add(*this, other, alpha);
}
Tensor Tensor::sub(const Operand& other, Scalar alpha) const {
  return lacuna::sub(*this, other, alpha);
}
Tensor Tensor::mul(const Operand& other) const { return lacuna::mul(*this, other); }
Tensor Tensor::div(const Operand& other) const { return lacuna::div(*this, other); }
Tensor Tensor::pow(const Operand& exponent) const { return lacuna::pow(*this, exponent); }
Tensor Tensor::maximum(const Tensor& other) const { return lacuna::maximum(*this, other); }
Tensor Tensor::minimum(const Tensor& other) const { return lacuna::minimum(*this, other); }
Tensor Tensor::logaddexp(const Tensor& other) const { return lacuna::logaddexp(*this, other); }
Tensor Tensor::lerp(const Tensor& end, const Operand& weight) const {
  return lacuna::lerp(*this, end, weight);
}

}  // namespace lacuna
