#include "lacuna/autograd/ops/activations.h"

#include <numbers>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/unary_op.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/rowwise.h"
#include "lacuna/tensor/dense/softmax.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

RowFunction softmax_function(bool logarithm) {
  return logarithm ? RowFunction::kLogSoftmax : RowFunction::kSoftmax;
}

// `total(F(), operands...)` applies the functor F and sums it over each group of elements that
// share a softmax, in a shape that broadcasts back. Only the sum with fn::Copy is differentiable.
// If there is a `rowwise`, it is the same softmax as one kernel.
template <class Total>
Tensor record_softmax(DenseTensor result, const Tensor& x, bool logarithm, const Total& total,
                      const std::optional<dense::Rowwise>& rowwise) {
  const auto derivative = [logarithm, total, rowwise](Grad g, Saved y) {
    if (!GradMode::is_enabled() && rowwise)
      return Tensor(
          dense::apply_rowwise(*rowwise, dense_of("backward", y), dense_of("backward", g)));
    if (!GradMode::is_enabled()) {
      return Tensor(logarithm
                        ? map<fn::LogSoftmaxBackward>("backward", g, y, total(fn::Unmasked(), g, y))
                        : map<fn::SoftmaxBackward>("backward", g, y, total(fn::Weigh(), y, g)));
    }
    const Tensor live = logarithm ? unmasked(g, y) : defused(y, g);
    return logarithm ? live - y.exp() * total(fn::Copy(), live)
                     : y * (live - total(fn::Copy(), y * live));
  };
  return record(logarithm ? "log_softmax" : "softmax", std::move(result),
                wrt(x, derivative, kResult));
}

Tensor softmax_in_groups(const Groups& groups, const Tensor& values, bool logarithm) {
  const auto total = [groups]<class F>(F, const auto&... x) {
    if constexpr (std::same_as<F, fn::Copy>) {
      return spread(groups, sum_groups(groups, x...));
    } else {
      return spread(groups, sum_groups(groups, Tensor(map<F>("softmax", x...))));
    }
  };
  if (const DenseTensor& stored = dense_of("softmax", values);
      dense::has_rowwise_kernel(stored, softmax_function(logarithm), /*is_ragged=*/true)) {
    const dense::Rowwise rowwise = {.function = softmax_function(logarithm),
                                    .offsets = groups.segments(),
                                    .order = groups.order()};
    return record_softmax(dense::apply_rowwise(rowwise, stored), values, logarithm, total, rowwise);
  }
  // A group that is all −∞ is shifted by 0 instead of by its maximum. Its sum of exponentials is
  // then 0, and is clamped to 1; any other group's sum is at least 1 already.
  const Tensor x(dense_of("softmax", values));
  const Tensor largest = extreme_of_groups(Fold::kMax, groups, x);
  const Tensor shifted = x - spread(groups, unmasked(largest, largest));
  const Tensor weights = shifted.exp();
  const Tensor sums = sum_groups(groups, weights).clamp_min(1);
  const Tensor result =
      logarithm ? shifted - spread(groups, sums.log()) : weights / spread(groups, sums);
  return record_softmax(dense_of("softmax", result), values, logarithm, total, std::nullopt);
}

Tensor dense_softmax(const Tensor& x, int64_t dim, bool logarithm) {
  const auto total = [dims = wrap_dims("softmax", dim, x.dim())]<class F>(F, const auto&... terms) {
    if constexpr (std::same_as<F, fn::Copy>) {
      return sum(terms..., dims, /*keepdim=*/true);
    } else {
      return Tensor(dense::sum_of<F>("softmax", dims, 1, dense_of("softmax", terms)...));
    }
  };
  const DenseTensor& all = dense_of("softmax", x);
  std::optional<dense::Rowwise> rowwise;
  if (dim == x.dim() - 1 && !is_half_type(x.dtype()) &&
      dense::has_rowwise_kernel(all, softmax_function(logarithm)))
    rowwise = {.function = softmax_function(logarithm), .length = x.size(dim)};
  return record_softmax(dense::softmax(all, dim, logarithm), x, logarithm, total, rowwise);
}

Tensor softmax_along(std::string_view op, const Tensor& x, int64_t dim, bool logarithm) {
  const Traced traced(op);
  check_floating(op, x);
  dim = wrap_dim(op, dim, x.dim());
  if (reduced_dtype(x.dtype()) != x.dtype()) return softmax_along(op, raised(x), dim, logarithm);
  // The derivative subtracts results that are close to each other, so it needs them unrounded.
  if (is_half_type(x.dtype()) && (x.is_sparse() || is_recorded(x)))
    return softmax_along(op, x.to(kFloat), dim, logarithm).to(x.dtype());
  if (!x.is_sparse()) return dense_softmax(x, dim, logarithm);

  if (dim >= x.sparse_dim()) {
    return x.with_values(softmax_along(op, x.values(), dim - x.sparse_dim() + 1, logarithm));
  }
  return x.with_values(softmax_in_groups(groups_along(x, dim), x.values(), logarithm));
}

// Where tanh or sigmoid saturates, a result in a half type is too coarse to give the slope, so the
// derivative is computed from the input.
template <class F>
Tensor saturating_half(const char* op, const Tensor& x, double steepness) {
  const auto composed = [k = steepness](Grad g, Saved x_) {
    return g * (k * k) * sigmoid(k * x_) * sigmoid(-k * x_);
  };
  return unary<F, Uses::kInput>(op, x,
                                by_functor<fn::SigmoidBackwardFromInput>(composed, steepness));
}

Tensor saturated(const Tensor& x) { return x.clamp(-fn::kSaturated, fn::kSaturated); }

}  // namespace

Tensor relu(const Tensor& input) {
  return unary<fn::Relu, Uses::kOutput>(
      "relu", input,
      by_functor<fn::ReluBackward>([](Grad g, Saved y) { return where(y <= 0, 0, g); }));
}

Tensor tanh(const Tensor& input) {
  if (input.defined() && is_half_type(input.dtype()))
    return saturating_half<fn::Tanh>("tanh", input, 2);
  return unary<fn::Tanh, Uses::kOutput>(
      "tanh", input, by_functor<fn::TanhBackward>([](Grad g, Saved y) { return g * (1 - y * y); }));
}

Tensor sigmoid(const Tensor& input) {
  if (input.defined() && is_half_type(input.dtype()))
    return saturating_half<fn::Sigmoid>("sigmoid", input, 1);
  return unary<fn::Sigmoid, Uses::kOutput>(
      "sigmoid", input,
      by_functor<fn::SigmoidBackward>([](Grad g, Saved y) { return g * y * (1 - y); }));
}

Tensor log_sigmoid(const Tensor& input) {
  const auto composed = [](Grad g, Saved x) { return unmasked(g * sigmoid(-x), x); };
  return unary<fn::LogSigmoid, Uses::kInput>("log_sigmoid", input,
                                             by_functor<fn::LogSigmoidBackward>(composed));
}

Tensor leaky_relu(const Tensor& input, double negative_slope) {
  const auto composed = [negative_slope](Grad g, Saved x) {
    return where(x > 0, g, g * negative_slope);
  };
  return unary<fn::LeakyRelu, Uses::kInput>(
      "leaky_relu", input, by_functor<fn::LeakyReluBackward>(composed, negative_slope),
      negative_slope);
}

Tensor elu(const Tensor& input, double alpha) {
  const auto composed = [alpha](Grad g, Saved x) {
    return where(x > 0, g, g * alpha * where(x > 0, 0, x).exp());
  };
  return unary<fn::Elu, Uses::kInput>("elu", input, by_functor<fn::EluBackward>(composed, alpha),
                                      alpha);
}

Tensor silu(const Tensor& input) {
  const auto composed = [](Grad g, Saved x) {
    return g * sigmoid(x) * (1 + saturated(x) * sigmoid(-x));
  };
  return unary<fn::Silu, Uses::kInput>("silu", input, by_functor<fn::SiluBackward>(composed));
}

Tensor gelu(const Tensor& input, std::string_view approximate) {
  const Traced traced("gelu");
  if (approximate == "tanh") {
    const auto composed = [](Grad g, Saved unbounded) {
      const Tensor x = saturated(unbounded);
      const Tensor gate = sigmoid(4 * fn::kNormalPeak * x * (1 + fn::kGeluCubic * x.square()));
      return g * (gate + x * gate * (1 - gate) * (4 * fn::kNormalPeak) *
                             (1 + 3 * fn::kGeluCubic * x.square()));
    };
    return unary<fn::TanhGelu, Uses::kInput>("gelu", input,
                                             by_functor<fn::TanhGeluBackward>(composed));
  }
  if (approximate != "none") fail("gelu", "approximate must be none or tanh, not ", approximate);
  const auto composed = [](Grad g, Saved unbounded) {
    const Tensor x = saturated(unbounded);
    const Tensor below = (1 + (x / std::numbers::sqrt2).erf()) / 2;
    return g * (below + x * fn::kNormalPeak * (x.square() / -2).exp());
  };
  return unary<fn::Gelu, Uses::kInput>("gelu", input, by_functor<fn::GeluBackward>(composed));
}

Tensor softplus(const Tensor& input, double beta, double threshold) {
  const auto derivative = [beta, threshold](Grad g, Saved x) {
    if (GradMode::is_enabled()) return g * where(x * beta > threshold, 1, sigmoid(x * beta));
    return g * Tensor(map<fn::SoftplusSlope>("backward", x, *Operand(beta), *Operand(threshold)));
  };
  return unary<fn::Softplus, Uses::kInput>("softplus", input, in_steps(derivative), beta,
                                           threshold);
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
