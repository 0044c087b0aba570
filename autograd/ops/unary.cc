#include "lacuna/autograd/ops/unary.h"

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/unary_op.h"

namespace lacuna {

using namespace ops;

Tensor neg(const Tensor& input) {
  if (input.value("neg").stored().dtype() == kBool) fail("neg", "use logical_not for Bool tensors");
  return unary<fn::Neg, Uses::kNothing>({"neg", kTakesSparseGradients}, input,
                                        [](Grad g) { return -g; });
}

Tensor abs(const Tensor& input) {
  return unary<fn::Abs, Uses::kInput>("abs", input, [](Grad g, Saved x) { return g * sign(x); });
}

Tensor sign(const Tensor& input) {
  return unary<fn::Sign, Uses::kNothing>("sign", input,
                                         [](Grad g) { return g.new_zeros(g.sizes()); });
}

Tensor square(const Tensor& input) {
  return unary<fn::Square, Uses::kInput>("square", input, [](Grad g, Saved x) {
    return fused<fn::SquareBackward>([&] { return g * (x + x); }, g, x);
  });
}

Tensor sqrt(const Tensor& input) {
  return unary<fn::Sqrt, Uses::kOutput>("sqrt", input, [](Grad g, Saved y) { return g / (y + y); });
}

Tensor rsqrt(const Tensor& input) {
  return unary<fn::Rsqrt, Uses::kOutput>("rsqrt", input,
                                         [](Grad g, Saved y) { return g * -0.5 * pow(y, 3); });
}

Tensor exp(const Tensor& input) {
  return unary<fn::Exp, Uses::kOutput>("exp", input, [](Grad g, Saved y) { return g * y; });
}

Tensor log(const Tensor& input) {
  return unary<fn::Log, Uses::kInput>("log", input, [](Grad g, Saved x) { return g / x; });
}

Tensor sin(const Tensor& input) {
  return unary<fn::Sin, Uses::kInput>("sin", input, [](Grad g, Saved x) { return g * cos(x); });
}

Tensor cos(const Tensor& input) {
  return unary<fn::Cos, Uses::kInput>("cos", input, [](Grad g, Saved x) { return g * -sin(x); });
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

}  // namespace lacuna
