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
#include "lacuna/tensor/ops/indices.h"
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

// Records terms that depend on input - target alone. `slope` gives the input's gradient.
template <class Slope>
Tensor record_error(const char* op, DenseTensor terms, const Tensor& input, const Tensor& target,
                    const Slope& slope) {
  const auto derivative = [slope](Grad g, Wanted wanted, Saved x, Saved t) {
    const Tensor by_input = slope(g, x, t);
    return std::array{by_input, wanted[1] ? -by_input : Tensor()};
  };
  return record_jointly(op, std::move(terms), {input, target}, derivative, input, target);
}

Tensor huber_terms(const char* op, const Tensor& input, const Tensor& target, double delta) {
  check_pair(op, input, target);
  if (!(delta > 0)) fail(op, "delta must be positive, not ", delta);
  return record_error(op, map<fn::Huber>(op, input, target, *Operand(delta)), input, target,
                      [delta](Grad g, Saved x, Saved t) {
                        return g *
                               fused<fn::HuberSlope>([&] { return (x - t).clamp(-delta, delta); },
                                                     x, t, *Operand(delta));
                      });
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  const Traced traced("mse_loss");
  check_pair("mse_loss", input, target);
  const auto slope = [](Grad g, Saved x, Saved t) {
    return fused<fn::SquaredErrorBackward>([&] { return 2 * (x - t) * g; }, g, x, t);
  };
  return reduced(record_error("mse_loss", map<fn::SquaredError>("mse_loss", input, target), input,
                              target, slope),
                 options.reduction);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  const Traced traced("l1_loss");
  check_pair("l1_loss", input, target);
  return reduced((input - target).abs(), options.reduction);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  const Traced traced("huber_loss");
  return reduced(huber_terms("huber_loss", input, target, options.delta), options.reduction);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  const Traced traced("smooth_l1_loss");
  if (options.delta == 0) return l1_loss(input, target, {options.reduction});
  return reduced(huber_terms("smooth_l1_loss", input, target, options.delta) / options.delta,
                 options.reduction);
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
