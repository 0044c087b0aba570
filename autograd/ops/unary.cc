#include "lacuna/autograd/ops/unary.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <utility>

#include "lacuna/autograd/internal/unary_op.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"

namespace lacuna {

using namespace internal;

namespace {

template <class F>
Tensor rounded_by(const char* op, const Tensor& x) {
  if (x.defined() && !x.is_floating_point()) return x.clone();
  return unary<F, Uses::kNothing>(op, x, kFlat);
}

// The derivative of factor · log(x).
auto slope_of_logarithm(double factor) {
  return [=](Grad g, Saved x) {
    return fused<fn::DivideWeight>(weigh_inversely, factor == 1 ? g : unrounded(g) * factor, x);
  };
}

double largest_finite(DType dtype) {
  if (dtype == kHalf) return 0x1.ffcp15;
  if (dtype == kBFloat16) return 0x1.fep127;
  return dtype == kFloat ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace

Tensor neg(const Tensor& input) {
  if (value_of("neg", input).stored().dtype() == kBool)
    fail("neg", "use logical_not for Bool tensors");
  return unary<fn::Neg, Uses::kNothing>({"neg", kTakesSparseGradients}, input,
                                        [](Grad g) { return -g; });
}

Tensor abs(const Tensor& input) {
  return unary<fn::Abs, Uses::kInput>(
      "abs", input, by_functor<fn::AbsBackward>([](Grad g, Saved x) { return g * sign(x); }));
}

Tensor sign(const Tensor& input) { return unary<fn::Sign, Uses::kNothing>("sign", input, kFlat); }

Tensor square(const Tensor& input) {
  return unary<fn::Square, Uses::kInput>(
      "square", input, by_functor<fn::SquareBackward>([](Grad g, Saved x) { return g * (x + x); }));
}

Tensor sqrt(const Tensor& input) {
  return unary<fn::Sqrt, Uses::kOutput>(
      "sqrt", input,
      by_functor<fn::SqrtBackward>([](Grad g, Saved y) { return weigh_inversely(g, y + y); }));
}

Tensor rsqrt(const Tensor& input) {
  return unary<fn::Rsqrt, Uses::kOutput>(
      "rsqrt", input,
      by_functor<fn::RsqrtBackward>([](Grad g, Saved y) { return weigh(g * -0.5, pow(y, 3)); }));
}

Tensor exp(const Tensor& input) { return unary<fn::Exp, Uses::kOutput>("exp", input, weigh); }

Tensor log(const Tensor& input) {
  return unary<fn::Log, Uses::kInput>("log", input, slope_of_logarithm(1));
}

Tensor log2(const Tensor& input) {
  return unary<fn::Log2, Uses::kInput>("log2", input, slope_of_logarithm(std::numbers::log2e));
}

Tensor expm1(const Tensor& input) {
  return unary<fn::Expm1, Uses::kInput>("expm1", input,
                                        in_steps([](Grad g, Saved x) { return weigh(g, exp(x)); }));
}

Tensor log1p(const Tensor& input) {
  return unary<fn::Log1p, Uses::kInput>(
      "log1p", input, in_steps([](Grad g, Saved x) { return weigh_inversely(g, x + 1); }));
}

Tensor erf(const Tensor& input) {
  return unary<fn::Erf, Uses::kInput>("erf", input, in_steps([](Grad g, Saved x) {
                                        return g * (2 * std::numbers::inv_sqrtpi) * exp(-square(x));
                                      }));
}

Tensor reciprocal(const Tensor& input) { return 1 / input; }

Tensor floor(const Tensor& input) { return rounded_by<fn::Floor>("floor", input); }
Tensor ceil(const Tensor& input) { return rounded_by<fn::Ceil>("ceil", input); }
Tensor trunc(const Tensor& input) { return rounded_by<fn::Trunc>("trunc", input); }

Tensor round(const Tensor& input, int64_t decimals) {
  if (decimals == 0) return rounded_by<fn::Round>("round", input);
  if (input.is_sparse()) return input.with_values(round(input.values(), decimals));
  check_floating("round", input);
  const auto scale = checked_fit("round", std::pow(10, std::abs(static_cast<double>(decimals))),
                                 compute_dtype(input.dtype()))
                         .to<double>();
  return unary<fn::RoundScaled, Uses::kNothing>("round", input, kFlat, decimals > 0 ? scale : 1,
                                                decimals > 0 ? 1 : scale);
}

Tensor frac(const Tensor& input) {
  check_floating("frac", input);
  return unary<fn::Frac, Uses::kNothing>("frac", input, kHandOn);
}

Tensor nan_to_num(const Tensor& input, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  constexpr const char* kOp = "nan_to_num";
  if (input.is_sparse()) return input.with_values(nan_to_num(input.values(), nan, posinf, neginf));
  const DType dtype = dense_of(kOp, input).dtype();
  if (!is_floating_point(dtype)) return input.clone();
  const auto fitted = [&](double number) { return checked_fit(kOp, number, dtype); };
  const double high = posinf.value_or(largest_finite(dtype));
  const double low = neginf.value_or(-largest_finite(dtype));
  const Tensor y(
      map<fn::NanToNum>(kOp, input, *Operand(fitted(nan.value_or(0))), *Operand(fitted(high))));
  if (low != -high)
    dense::map_into<fn::WhereMasked>(kOp, dense_of(kOp, y), dense_of(kOp, input),
                                     dense::number(fitted(low)), dense_of(kOp, y));
  return record(kOp, dense_of(kOp, y),
                wrt(input, [](Grad g, Saved x) { return where(x.isfinite(), g, 0); }, input));
}

Tensor clamp(const Tensor& input, std::optional<Scalar> min, std::optional<Scalar> max) {
  if (!min && !max) fail("clamp", "at least one of min and max must be given");
  if (input.is_sparse()) {
    if (fn::Clamp::apply(0.0, min.value_or(0).to<double>(), max.value_or(HUGE_VAL).to<double>()) !=
        0) {
      fail_would_fill("clamp", input);
    }
    return input.with_values(clamp(input.values(), min, max));
  }
  if (input.defined() && input.is_floating_point()) {
    // A lower bound below the dtype's range, or an upper bound above it, is harmless: it limits
    // nothing.
    if (min && min->to<double>() > 0) checked_fit("clamp", *min, input.dtype());
    if (max && max->to<double>() < 0) checked_fit("clamp", *max, input.dtype());
  }
  const Operand low = min ? *min : *max;
  const Operand high = max ? *max : *min;
  DenseTensor y = !max ? map<fn::Maximum>("clamp", input, *low)
                       : map<fn::Clamp>("clamp", input, min ? *low : input, *high);
  if (std::isnan(low->item<double>()) || std::isnan(high->item<double>()))
    dense::copy_into(y, dense::number(NAN));
  const auto derivative = [min, max](Grad g, Saved x) {
    const auto where_less = [](Grad passed, const Operand& a, const Operand& b) {
      return GradMode::is_enabled() ? where(a < b, passed, 0)
                                    : Tensor(map<fn::WhereLess>("backward", passed, *a, *b));
    };
    const Tensor above = min ? where_less(g, *min, x) : g;
    return max ? where_less(above, x, *max) : above;
  };
  return record("clamp", std::move(y), wrt(input, derivative, input));
}

Tensor Tensor::neg() const { return lacuna::neg(*this); }
Tensor Tensor::abs() const { return lacuna::abs(*this); }
Tensor Tensor::sign() const { return lacuna::sign(*this); }
Tensor Tensor::square() const { return lacuna::square(*this); }
Tensor Tensor::sqrt() const { return lacuna::sqrt(*this); }
Tensor Tensor::rsqrt() const { return lacuna::rsqrt(*this); }
Tensor Tensor::exp() const { return lacuna::exp(*this); }
Tensor Tensor::log() const { return lacuna::log(*this); }

Tensor Tensor::expm1() const { return lacuna::expm1(*this); }
Tensor Tensor::log1p() const { return lacuna::log1p(*this); }
Tensor Tensor::erf() const { return lacuna::erf(*this); }
Tensor Tensor::reciprocal() const { return lacuna::reciprocal(*this); }
Tensor Tensor::floor() const { return lacuna::floor(*this); }
Tensor Tensor::ceil() const { return lacuna::ceil(*this); }
Tensor Tensor::clamp(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return lacuna::clamp(*this, min, max);
}
Tensor Tensor::clamp_min(Scalar min) const { return lacuna::clamp_min(*this, min); }
Tensor Tensor::clamp_max(Scalar max) const { return lacuna::clamp_max(*this, max); }
Tensor Tensor::round(int64_t decimals) const { return lacuna::round(*this, decimals); }
Tensor Tensor::trunc() const { return lacuna::trunc(*this); }
Tensor Tensor::frac() const { return lacuna::frac(*this); }
Tensor Tensor::log2() const { return lacuna::log2(*this); }
Tensor Tensor::nan_to_num(std::optional<double> nan, std::optional<double> posinf,
                          std::optional<double> neginf) const {
  return lacuna::nan_to_num(*this, nan, posinf, neginf);
}

}  // namespace lacuna
