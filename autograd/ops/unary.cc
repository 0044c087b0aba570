#include "lacuna/autograd/ops/unary.h"

#include <cmath>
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

constexpr auto kFlat = [](Grad g) { return g.new_zeros(g.sizes()); };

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
      "sqrt", input, by_functor<fn::SqrtBackward>([](Grad g, Saved y) { return g / (y + y); }));
}

Tensor rsqrt(const Tensor& input) {
  return unary<fn::Rsqrt, Uses::kOutput>(
      "rsqrt", input,
      by_functor<fn::RsqrtBackward>([](Grad g, Saved y) { return g * -0.5 * pow(y, 3); }));
}

Tensor exp(const Tensor& input) { return unary<fn::Exp, Uses::kOutput>("exp", input, weigh); }

Tensor log(const Tensor& input) {
  return unary<fn::Log, Uses::kInput>("log", input,
                                      by_functor<fn::LogBackward>([](Grad g, Saved x) {
                                        return g / where((g == 0) & (x == 0), 1, x);
                                      }));
}

Tensor sin(const Tensor& input) {
  return unary<fn::Sin, Uses::kInput>("sin", input,
                                      in_steps([](Grad g, Saved x) { return g * cos(x); }));
}

Tensor cos(const Tensor& input) {
  return unary<fn::Cos, Uses::kInput>("cos", input,
                                      in_steps([](Grad g, Saved x) { return g * -sin(x); }));
}

Tensor expm1(const Tensor& input) {
  return unary<fn::Expm1, Uses::kInput>("expm1", input,
                                        in_steps([](Grad g, Saved x) { return g * exp(x); }));
}

Tensor log1p(const Tensor& input) {
  return unary<fn::Log1p, Uses::kInput>("log1p", input,
                                        in_steps([](Grad g, Saved x) { return g / (x + 1); }));
}

Tensor erf(const Tensor& input) {
  return unary<fn::Erf, Uses::kInput>("erf", input, in_steps([](Grad g, Saved x) {
                                        return g * (2 * std::numbers::inv_sqrtpi) * exp(-square(x));
                                      }));
}

Tensor reciprocal(const Tensor& input) { return 1 / input; }

Tensor floor(const Tensor& input) {
  if (input.defined() && !input.is_floating_point()) return input.clone();
  return unary<fn::Floor, Uses::kNothing>("floor", input, kFlat);
}

Tensor ceil(const Tensor& input) {
  if (input.defined() && !input.is_floating_point()) return input.clone();
  return unary<fn::Ceil, Uses::kNothing>("ceil", input, kFlat);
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
Tensor Tensor::sin() const { return lacuna::sin(*this); }
Tensor Tensor::cos() const { return lacuna::cos(*this); }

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

}  // namespace lacuna
