#include "lacuna/autograd/ops/activations.h"

#include <numbers>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/sparse_reductions.h"
#include "lacuna/autograd/ops/summed_products.h"
#include "lacuna/autograd/ops/unary_op.h"
#include "lacuna/tensor/ops/reduce.h"
#include "lacuna/tensor/trace.h"

namespace lacuna {

using namespace ops;

namespace {

// `total` sums a tensor, times another if that is defined, over the elements that share a softmax,
// in a shape that broadcasts back.
template <class Total>
Tensor record_softmax(DenseTensor result, const Tensor& x, bool logarithm, const Total& total) {
  const auto derivative = [logarithm, total](Grad g, Saved y) {
    const Tensor sum = total(g, logarithm ? Tensor() : y);
    if (logarithm)
      return fused<fn::LogSoftmaxBackward>([&] { return g - y.exp() * sum; }, g, y, sum);
    return fused<fn::SoftmaxBackward>([&] { return y * (g - sum); }, g, y, sum);
  };
  return record(logarithm ? "log_softmax" : "softmax", std::move(result),
                wrt(x, derivative, kResult));
}

Tensor softmax_in_groups(const Groups& groups, const Tensor& values, bool logarithm) {
  const auto total = [groups](const Tensor& x, const Tensor& factor = {}) {
    return spread(groups, sum_groups(groups, factor.defined() ? x * factor : x));
  };
  const Tensor x = Tensor(values.dense("softmax")).to(compute_dtype(values.dtype()));
  const Tensor shifted = x - spread(groups, extreme_of_groups(Fold::kMax, groups, x));
  const Tensor weights = shifted.exp();
  const Tensor result = logarithm ? shifted - total(weights).log() : weights / total(weights);
  return record_softmax(result.to(values.dtype()).dense("softmax"), values, logarithm, total);
}

Tensor softmax_along(std::string_view op, const Tensor& x, int64_t dim, bool logarithm) {
  const Traced traced(op);
  check_floating(op, x);
  dim = wrap_dim(op, dim, x.dim());
  if (!x.is_sparse()) {
    return record_softmax(dense::softmax(x.dense(op), dim, logarithm), x, logarithm,
                          [dim](const Tensor& terms, const Tensor& factor) {
                            return factor.defined()
                                       ? sum_of_products(terms, factor,
                                                         wrap_dims("softmax", dim, terms.dim()))
                                       : terms.sum(dim, true);
                          });
  }
  if (dim >= x.sparse_dim()) {
    return x.with_values(softmax_along(op, x.values(), dim - x.sparse_dim() + 1, logarithm));
  }
  return x.with_values(softmax_in_groups(groups_along(x, dim), x.values(), logarithm));
}

}  // namespace

Tensor relu(const Tensor& input) {
  return unary<fn::Relu, Uses::kOutput>("relu", input, [](Grad g, Saved y) {
    return fused<fn::ReluBackward>([&] { return where(y <= 0, 0, g); }, g, y);
  });
}

Tensor tanh(const Tensor& input) {
  return unary<fn::Tanh, Uses::kOutput>("tanh", input, [](Grad g, Saved y) {
    return fused<fn::TanhBackward>([&] { return g * (1 - y * y); }, g, y);
  });
}

Tensor sigmoid(const Tensor& input) {
  return unary<fn::Sigmoid, Uses::kOutput>("sigmoid", input, [](Grad g, Saved y) {
    return fused<fn::SigmoidBackward>([&] { return g * y * (1 - y); }, g, y);
  });
}

Tensor log_sigmoid(const Tensor& input) {
  return unary<fn::LogSigmoid, Uses::kInput>("log_sigmoid", input, [](Grad g, Saved x) {
    return fused<fn::LogSigmoidBackward>([&] { return g * sigmoid(-x); }, g, x);
  });
}

Tensor leaky_relu(const Tensor& input, double negative_slope) {
  const auto derivative = [slope = negative_slope](Grad g, Saved x) {
    return fused<fn::LeakyReluBackward>([&] { return where(x > 0, g, g * slope); }, g, x,
                                        *Operand(slope));
  };
  return unary<fn::LeakyRelu, Uses::kInput>("leaky_relu", input, derivative, negative_slope);
}

Tensor elu(const Tensor& input, double alpha) {
  const auto derivative = [alpha](Grad g, Saved x) {
    const auto composed = [&] { return where(x > 0, g, g * alpha * where(x > 0, 0, x).exp()); };
    return fused<fn::EluBackward>(composed, g, x, *Operand(alpha));
  };
  return unary<fn::Elu, Uses::kInput>("elu", input, derivative, alpha);
}

Tensor silu(const Tensor& input) {
  return unary<fn::Silu, Uses::kInput>("silu", input, [](Grad g, Saved x) {
    return fused<fn::SiluBackward>([&] { return g * sigmoid(x) * (1 + x * sigmoid(-x)); }, g, x);
  });
}

Tensor gelu(const Tensor& input, std::string_view approximate) {
  const Traced traced("gelu");
  if (approximate == "tanh") {
    return unary<fn::TanhGelu, Uses::kInput>("gelu", input, [](Grad g, Saved x) {
      const auto composed = [&] {
        const Tensor gate = sigmoid(4 * fn::kNormalPeak * x * (1 + fn::kGeluCubic * x.square()));
        return g * (gate + x * gate * (1 - gate) * (4 * fn::kNormalPeak) *
                               (1 + 3 * fn::kGeluCubic * x.square()));
      };
      return fused<fn::TanhGeluBackward>(composed, g, x);
    });
  }
  if (approximate != "none") fail("gelu", "approximate must be none or tanh, not ", approximate);
  return unary<fn::Gelu, Uses::kInput>("gelu", input, [](Grad g, Saved x) {
    const auto composed = [&] {
      const Tensor below = (1 + (x / std::numbers::sqrt2).erf()) / 2;
      return g * (below + x * fn::kNormalPeak * (x.square() / -2).exp());
    };
    return fused<fn::GeluBackward>(composed, g, x);
  });
}

Tensor softplus(const Tensor& input, double beta, double threshold) {
  const auto derivative = [beta, threshold](Grad g, Saved x) {
    const auto composed = [&] { return where(x * beta > threshold, 1, sigmoid(x * beta)); };
    return g * fused<fn::SoftplusSlope>(composed, x, *Operand(beta), *Operand(threshold));
  };
  return unary<fn::Softplus, Uses::kInput>("softplus", input, derivative, beta, threshold);
}

Tensor softmax(const Tensor& input, int64_t dim) {
  return softmax_along("softmax", input, dim, false);
}

Tensor log_softmax(const Tensor& input, int64_t dim) {
  return softmax_along("log_softmax", input, dim, true);
}

Tensor Tensor::relu() const { return lacuna::relu(*this); }
Tensor Tensor::tanh() const { return lacuna::tanh(*this); }
Tensor Tensor::sigmoid() const { return lacuna::sigmoid(*this); }
Tensor Tensor::softmax(int64_t dim) const { return lacuna::softmax(*this, dim); }
Tensor Tensor::log_softmax(int64_t dim) const { return lacuna::log_softmax(*this, dim); }

}  // namespace lacuna
