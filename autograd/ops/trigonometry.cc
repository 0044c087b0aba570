#include "lacuna/autograd/ops/trigonometry.h"

#include <cmath>

#include "lacuna/autograd/internal/sparse_arithmetic.h"
#include "lacuna/autograd/internal/unary_op.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"

namespace lacuna {

using namespace internal;

Tensor sin(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return g * cos(x); };
  return unary<fn::Sin, Uses::kInput>("sin", input, in_steps(slope));
}

Tensor cos(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return g * -sin(x); };
  return unary<fn::Cos, Uses::kInput>("cos", input, in_steps(slope));
}

Tensor tan(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return g * (1 + tan(x).square()); };
  return unary<fn::Tan, Uses::kInput>("tan", input, in_steps(slope));
}

Tensor asin(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return weigh_inversely(g, ((1 - x) * (1 + x)).sqrt()); };
  return unary<fn::Asin, Uses::kInput>("asin", input, in_steps(slope));
}

Tensor acos(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) {
    return weigh_inversely(-g, ((1 - x) * (1 + x)).sqrt());
  };
  return unary<fn::Acos, Uses::kInput>("acos", input, in_steps(slope));
}

Tensor atan(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return g / (x.square() + 1); };
  return unary<fn::Atan2, Uses::kInput>("atan", input, in_steps(slope), 1.0);
}

Tensor sinh(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return weigh(g, cosh(x)); };
  return unary<fn::Sinh, Uses::kInput>("sinh", input, in_steps(slope));
}

Tensor cosh(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return weigh(g, sinh(x)); };
  return unary<fn::Cosh, Uses::kInput>("cosh", input, in_steps(slope));
}

Tensor asinh(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return g * (x.square() + 1).rsqrt(); };
  return unary<fn::Asinh, Uses::kInput>("asinh", input, in_steps(slope));
}

Tensor acosh(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return weigh_inversely(g, ((x - 1) * (x + 1)).sqrt()); };
  return unary<fn::Acosh, Uses::kInput>("acosh", input, in_steps(slope));
}

Tensor atanh(const Tensor& input) {
  const auto slope = [](Grad g, Saved x) { return weigh_inversely(g, (1 - x) * (1 + x)); };
  return unary<fn::Atanh, Uses::kInput>("atanh", input, in_steps(slope));
}

Tensor atan2(const Tensor& y, const Tensor& x) {
  constexpr const char* kOp = "atan2";
  if (y.is_sparse() || x.is_sparse())
    return combine_entries(kOp, y, x, [](const Tensor& a, const Tensor& b) { return atan2(a, b); });
  const auto by_y = [](Grad g, Saved a, Saved b) {
    const Tensor squares = a.square() + b.square();
    return weigh(g / where(squares == 0, HUGE_VAL, squares), b);
  };
  const auto by_x = [by_y](Grad g, Saved a, Saved b) { return by_y(-g, b, a); };
  return record(kOp, map<fn::Atan2>(kOp, y, x), wrt(y, in_steps(by_y), y, x),
                wrt(x, in_steps(by_x), y, x));
}

Tensor Tensor::sin() const { return lacuna::sin(*this); }
Tensor Tensor::cos() const { return lacuna::cos(*this); }
Tensor Tensor::tan() const { return lacuna::tan(*this); }
Tensor Tensor::asin() const { return lacuna::asin(*this); }
Tensor Tensor::acos() const { return lacuna::acos(*this); }
Tensor Tensor::atan() const { return lacuna::atan(*this); }
Tensor Tensor::sinh() const { return lacuna::sinh(*this); }
Tensor Tensor::cosh() const { return lacuna::cosh(*this); }
Tensor Tensor::asinh() const { return lacuna::asinh(*this); }
Tensor Tensor::acosh() const { return lacuna::acosh(*this); }
Tensor Tensor::atanh() const { return lacuna::atanh(*this); }
Tensor Tensor::atan2(const Tensor& other) const { return lacuna::atan2(*this, other); }

}  // namespace lacuna
