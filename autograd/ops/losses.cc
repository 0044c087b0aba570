#include "lacuna/autograd/ops/losses.h"

#include <array>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/map_reduce.h"
#include "lacuna/tensor/ops/views.h"
#include "lacuna/tensor/trace.h"

namespace lacuna {

using namespace ops;

namespace {

void check_pair(std::string_view op, const Tensor& input, const Tensor& target) {
  check_floating(op, input);
  if (input.dense(op).sizes() != target.dense(op).sizes()) {
    fail(op, "the input has shape ", input.sizes(), ", but the target ", target.sizes());
  }
  check_same_device(op, input.device(), target.device());
}

Tensor reduced(const Tensor& terms, Reduction reduction) {
  if (reduction == Reduction::kNone) return terms;
  return reduction == Reduction::kSum ? terms.sum() : terms.mean();
}

// The scores with their classes last, once the labels are known to fit them.
Tensor classes_last(std::string_view op, const Tensor& scores, const Tensor& labels) {
  check_floating(op, scores);
  const int64_t class_dim = existing_dim(op, scores.dense(op).dim() > 1 ? 1 : 0, scores.sizes());
  Dims expected = scores.sizes().dims();
  expected.erase(class_dim);
  if (labels.dense(op).sizes() != expected) {
    fail(op, "scores of shape ", scores.sizes(), " need labels of shape ", IntArrayRef(expected),
         ", not ", labels.sizes());
  }
  check_same_device(op, scores.device(), labels.device());
  if (labels.dtype() != kLong && labels.dtype() != kInt)
    fail(op, "the labels must be Long or Int, not ", labels.dtype());
  if (scores.dim() <= 2) return scores;
  Dims order = wrap_dims(op, {}, scores.dim());
  order.erase(class_dim);
  return scores.permute(concat(order, class_dim));
}

Tensor negative_likelihood(std::string_view op, const Tensor& log_probabilities,
                           const Tensor& labels, const ClassLossOptions& options) {
  const int64_t classes = log_probabilities.size(-1);
  const Tensor counted = labels != options.ignore_index;
  const DenseTensor chosen =
      dense::checked_indices(op, "the labels", where(counted, labels, 0).dense(op), classes);
  const DenseTensor positions = dense::ravel({}, chosen, classes, log_probabilities.numel());
  const Tensor picked = take_distinct(log_probabilities.flatten(), positions);
  Tensor terms = -shaped(picked, labels.sizes());
  Tensor shares = counted;
  const Tensor& weight = options.weight;
  if (weight.defined()) {
    if (weight.dense(op).sizes() != classes) {
      fail(op, "there are ", classes, " classes, but the weights have shape ", weight.sizes());
    }
    check_same_dtype_and_device(op, log_probabilities, weight);
    shares = counted * shaped(take(weight, chosen), labels.sizes());
    terms = terms * shares;
  }
  if (const double smoothing = options.label_smoothing; smoothing != 0) {
    if (!(smoothing > 0 && smoothing <= 1))
      fail(op, "label_smoothing must be in [0, 1], not ", smoothing);
    const Tensor even =
        (weight.defined() ? log_probabilities * weight : log_probabilities).mean(-1);
    terms = (1 - smoothing) * terms - smoothing * even;
  }
  terms = where(counted, terms, 0);
  if (options.reduction != Reduction::kMean) return reduced(terms, options.reduction);
  const DType wide = compute_dtype(terms.dtype());
  return (terms.to(wide).sum() / shares.to(wide).sum()).to(terms.dtype());
}

// A loss whose terms, the functor F, depend on input - target alone. `slope` gives the input's
// gradient.
template <class F, class Slope, class... Settings>
Tensor error_loss(const char* op, const Tensor& input, const Tensor& target, Reduction reduction,
                  const Slope& slope, const Settings&... settings) {
  const Traced traced(op);
  check_pair(op, input, target);
  const int64_t count = reduction == Reduction::kMean ? input.numel() : 1;
  const auto derivative = [slope, count](Grad g, Wanted wanted, Saved x, Saved t) {
    const Tensor by_input = slope(count == 1 ? g : g / count, x, t);
    return std::array{by_input, wanted[1] ? -by_input : Tensor()};
  };
  const auto total = [&] {
    const DenseTensor wide =
        dense::sum_of<F>(op, wrap_dims(op, {}, input.dim()), count, input.dense(op),
                         target.dense(op), settings.dense(op)...);
    return dense::reshape(dense::cast(wide, promote_types(input.dtype(), target.dtype())), {});
  };
  return record_jointly(
      op, reduction == Reduction::kNone ? map<F>(op, input, target, settings...) : total(),
      {input, target}, derivative, input, target);
}

Tensor huber(const char* op, const Tensor& input, const Tensor& target,
             const HuberLossOptions& options) {
  const double delta = options.delta;
  if (!(delta > 0)) fail(op, "delta must be positive, not ", delta);
  const auto slope = [delta](Grad g, Saved x, Saved t) {
    return g * fused<fn::HuberSlope>([&] { return (x - t).clamp(-delta, delta); }, x, t,
                                     *Operand(delta));
  };
  return error_loss<fn::Huber>(op, input, target, options.reduction, slope, *Operand(delta));
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return error_loss<fn::SquaredError>(
      "mse_loss", input, target, options.reduction, [](Grad g, Saved x, Saved t) {
        return fused<fn::SquaredErrorBackward>([&] { return 2 * (x - t) * g; }, g, x, t);
      });
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return error_loss<fn::AbsoluteError>(
      "l1_loss", input, target, options.reduction, [](Grad g, Saved x, Saved t) {
        return fused<fn::AbsoluteErrorBackward>([&] { return g * (x - t).sign(); }, g, x, t);
      });
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  return huber("huber_loss", input, target, options);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  const Traced traced("smooth_l1_loss");
  if (options.delta == 0) return l1_loss(input, target, {options.reduction});
  return huber("smooth_l1_loss", input, target, options) / options.delta;
}

Tensor kl_div(const Tensor& input, const Tensor& target, const LossOptions& options) {
  const Traced traced("kl_div");
  check_pair("kl_div", input, target);
  return reduced(target * (where(target == 0, 1, target).log() - input), options.reduction);
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const LossOptions& options) {
  constexpr const char* kOp = "binary_cross_entropy";
  const Traced traced(kOp);
  check_pair(kOp, probabilities, target);
  const auto log_yes = [](const Tensor& p) { return p.log().clamp_min(-100); };
  const auto log_no = [](const Tensor& p) { return (-p).log1p().clamp_min(-100); };
  const Tensor p = constant(kOp, probabilities);
  const Tensor t = constant(kOp, target);
  if (!p.is_meta() && !((p.clamp(0, 1) == p) & (t.clamp(0, 1) == t)).all().item<bool>()) {
    fail(kOp,
         "the probabilities and targets must be in [0, 1]; for logits use "
         "binary_cross_entropy_with_logits");
  }
  const auto by_probability = [](Grad g, Saved p_, Saved t_) {
    return g * (p_ - t_) / widened(kOp, p_ * (1 - p_)).clamp_min(1e-12);
  };
  const auto by_target = [=](Grad g, Saved p_) { return g * (log_no(p_) - log_yes(p_)); };
  const Tensor terms = (t - 1) * log_no(p) - t * log_yes(p);
  return reduced(
      record(kOp, terms.dense(kOp), wrt(probabilities, by_probability, probabilities, target),
             wrt(target, by_target, probabilities)),
      options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LogisticLossOptions& options) {
  constexpr std::string_view kOp = "binary_cross_entropy_with_logits";
  const Traced traced(kOp);
  check_pair(kOp, logits, target);
  Tensor likelihood = log_sigmoid(logits);
  if (const Tensor& weight = options.pos_weight; weight.defined()) {
    if (!broadcasts_to(weight.dense(kOp).sizes(), target.sizes())) {
      fail(kOp, "a pos_weight of shape ", weight.sizes(), " does not broadcast to ",
           target.sizes());
    }
    likelihood = likelihood * (1 + (weight - 1) * target);
  }
  return reduced((1 - target) * logits - likelihood, options.reduction);
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options) {
  constexpr std::string_view kOp = "nll_loss";
  const Traced traced(kOp);
  return negative_likelihood(kOp, classes_last(kOp, log_probabilities, labels), labels, options);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  constexpr std::string_view kOp = "cross_entropy";
  const Traced traced(kOp);
  return negative_likelihood(kOp, log_softmax(classes_last(kOp, logits, labels), -1), labels,
                             options);
}

}  // namespace lacuna
