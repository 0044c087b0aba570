#include "lacuna/autograd/ops/losses.h"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/loss_terms.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// A loss whose terms, the functor F, depend on input - target alone. `slope` gives the input's
// gradient.
template <class F, class Slope, class... Settings>
Tensor error_loss(const char* op, const Tensor& input, const Tensor& target, Reduction reduction,
                  const Slope& slope, const Settings&... settings) {
  const Traced traced(op);
  check_pair(op, input, target);
  const int64_t count = reduction == Reduction::kMean ? input.numel() : 1;
  const auto derivative = [slope, count](Grad g, Wanted wanted, Saved x, Saved t) {
    const Tensor by_input = slope(count == 1 ? g : unrounded(g) / count, x, t);
    return std::array{by_input, wanted[1] ? -by_input : Tensor()};
  };
  const auto total = [&] {
    const DenseTensor wide =
        dense::sum_of<F>(op, wrap_dims(op, {}, input.dim()), count, dense_of(op, input),
                         dense_of(op, target), dense_of(op, settings)...);
    return dense::reshape(dense::cast(wide, result_dtype(input, target)), {});
  };
  return record_jointly(op,
                        reduction == Reduction::kNone
                            ? map<F>(op, raised(constant(op, input)), target, settings...)
                            : total(),
                        {input, target}, derivative, input, target);
}

Tensor huber(const char* op, const Tensor& input, const Tensor& target,
             const HuberLossOptions& options) {
  const double delta = options.delta;
  if (!(delta > 0)) fail(op, "delta must be positive, not ", delta);
  const auto slope = in_steps([delta](Grad g, Saved x, Saved t) {
    return g * (GradMode::is_enabled()
                    ? (x - t).clamp(-delta, delta)
                    : Tensor(map<fn::HuberSlope>("backward", x, t, *Operand(delta))));
  });

  return error_loss<fn::Huber>(op, input, target, options.reduction, slope, *Operand(delta));
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return error_loss<fn::SquaredError>(
      "mse_loss", input, target, options.reduction, [](Grad g, Saved x, Saved t) {
        return fused<fn::SquaredErrorBackward>(
            [](Grad g_, Saved a, Saved b) { return 2 * (a - b) * g_; }, g, x, t);
      });
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return error_loss<fn::AbsoluteError>(
      "l1_loss", input, target, options.reduction, [](Grad g, Saved x, Saved t) {
        return fused<fn::AbsoluteErrorBackward>(
            [](Grad g_, Saved a, Saved b) { return g_ * (a - b).sign(); }, g, x, t);
      });
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  return huber("huber_loss", input, target, options);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  const Traced traced("smooth_l1_loss");
  if (options.delta == 0) return l1_loss(input, target, {options.reduction});
  check_pair("smooth_l1_loss", input, target);
  return (huber("smooth_l1_loss", unrounded(input), unrounded(target), options) / options.delta)
      .to(result_dtype(input, target));
}

Tensor kl_div(const Tensor& input, const Tensor& target, const LossOptions& options) {
  constexpr const char* kOp = "kl_div";
  const Traced traced(kOp);
  check_pair(kOp, input, target);
  const auto by_input = [](Grad g, Saved log_q, Saved p) { return unmasked(-g * p, log_q); };
  const auto by_target = [](Grad g, Saved log_q, Saved p) {
    const Tensor is_possible = p != 0;
    return unmasked(g * (where(is_possible, p, 1).log() + is_possible - log_q), log_q);
  };
  const Tensor& predicted = input;
  const Tensor terms =
      record(kOp, map<fn::Divergence>(kOp, unrounded(constant(kOp, predicted)), target),
             wrt(predicted, by_input, predicted, target),
             wrt(target, in_steps(by_target), predicted, target));
  return reduced(terms, options.reduction).to(result_dtype(input, target));
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const LossOptions& options) {
  constexpr const char* kOp = "binary_cross_entropy";
  const Traced traced(kOp);
  check_pair(kOp, probabilities, target);
  const auto log_yes = [](const Tensor& p) { return p.log().clamp_min(-100); };
  const auto log_no = [](const Tensor& p) { return (-p).log1p().clamp_min(-100); };
  const Tensor p = unrounded(constant(kOp, probabilities));
  const Tensor t = unrounded(constant(kOp, target));
  dense::check_none(kOp,
                    "the probabilities and targets must be in [0, 1]; for logits use "
                    "binary_cross_entropy_with_logits",
                    dense_of(kOp, ~((p.clamp(0, 1) == p) & (t.clamp(0, 1) == t))));
  const auto by_probability = [](Grad g, Saved p_, Saved t_) {
    return g * (p_ - t_) / (p_ * (1 - p_)).clamp_min(1e-12);
  };
  const auto by_target = [=](Grad g, Saved p_) { return g * (log_no(p_) - log_yes(p_)); };
  const Tensor terms = (t - 1) * log_no(p) - t * log_yes(p);
  return reduced(record(kOp, dense_of(kOp, terms),
                        wrt(probabilities, in_steps(by_probability), probabilities, target),
                        wrt(target, in_steps(by_target), probabilities)),
                 options.reduction)
      .to(result_dtype(probabilities, target));
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LogisticLossOptions& options) {
  constexpr const char* kOp = "binary_cross_entropy_with_logits";
  const Traced traced(kOp);
  check_pair(kOp, logits, target);
  const Tensor weight = options.pos_weight.defined() ? options.pos_weight : *Operand(1);
  if (!broadcasts_to(dense_of(kOp, weight).sizes(), target.sizes())) {
    fail(kOp, "a pos_weight of shape ", weight.sizes(), " does not broadcast to ", target.sizes());
  }

  const auto by_logit = [](Grad g, Saved x, Saved t, Saved w) {
    if (GradMode::is_enabled())
      return unmasked(g * ((1 - t) * sigmoid(x) - w * t * sigmoid(-x)), x);
    return g * Tensor(map<fn::LogisticSlope>(kOp, x, t, w));
  };
  const auto by_target = [](Grad g, Saved x, Saved w) {
    return unmasked(weigh(g, log_sigmoid(-x) - w * log_sigmoid(x)), x);
  };
  const auto by_weight = [](Grad g, Saved x, Saved t) { return weigh(g * t, -log_sigmoid(x)); };
  const Tensor terms =
      record(kOp, map<fn::LogisticLoss>(kOp, unrounded(constant(kOp, logits)), target, weight),
             wrt(logits, in_steps(by_logit), logits, target, weight),
             wrt(target, in_steps(by_target), logits, weight),
             wrt(weight, in_steps(by_weight), logits, target));
  return reduced(terms, options.reduction)
      .to(reduced_dtype(dense::result_type(
          std::array{&dense_of(kOp, logits), &dense_of(kOp, target), &dense_of(kOp, weight)})));
}

}  // namespace lacuna
