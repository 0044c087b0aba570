#include "lacuna/autograd/ops/losses.h"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/labels.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/rowwise.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

void check_pair(std::string_view op, const Tensor& input, const Tensor& target) {
  check_floating(op, input);
  if (dense_of(op, input).sizes() != dense_of(op, target).sizes()) {
    fail(op, "the input has shape ", input.sizes(), ", but the target ", target.sizes());
  }
  check_same_device(op, input.device(), target.device());
}

DType result_dtype(const Tensor& input, const Tensor& target) {
  return promote_types(input.dtype(), target.dtype());
}

Tensor reduced(const Tensor& terms, Reduction reduction) {
  if (reduction == Reduction::kNone) return terms;
  return reduction == Reduction::kSum ? terms.sum() : terms.mean();
}

// The scores with their classes last, once the labels are known to fit them.
Tensor classes_last(std::string_view op, const Tensor& scores, const Tensor& labels) {
  check_floating(op, scores);
  const int64_t class_dim =
      existing_dim(op, dense_of(op, scores).dim() > 1 ? 1 : 0, scores.sizes());
  Dims expected = scores.sizes().dims();
  expected.erase(class_dim);
  if (dense_of(op, labels).sizes() != expected) {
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

// Smoothing spreads its share evenly over the classes that are not masked.
Tensor mean_of_unmasked(const Tensor& log_probabilities, const Tensor& weight) {
  const Tensor is_open = log_probabilities != -HUGE_VAL;
  const Tensor terms = where(is_open, log_probabilities, 0);
  return (weight.defined() ? terms * weight : terms).sum(-1) / is_open.sum(-1).clamp_min(1);
}

// The loss and its derivative in a few kernels. If `input` is not the log-probabilities themselves,
// it is the logits that they came from.
Tensor picked_loss(const char* op, const Tensor& input, const Tensor& log_probabilities,
                   const DenseTensor& labels, IntArrayRef sizes, const Tensor& weight,
                   Reduction reduction) {
  const DenseTensor picked =
      dense::pick_labels(op, dense_of(op, log_probabilities), labels,
                         weight.defined() ? dense_of(op, weight) : DenseTensor());
  const auto part = [](const DenseTensor& x, int64_t i, IntArrayRef shape) {
    return dense::reshape(dense::slice(x, 0, i, 1), shape);
  };
  DenseTensor divisor = dense::number(1);
  DenseTensor loss;
  if (reduction == Reduction::kNone) {
    loss = dense::clone(part(picked, 0, sizes));
  } else {
    const DenseTensor totals = dense::reduce(op, Fold::kSum, dense::slice(picked, 0, 0, 2), 1);
    if (reduction == Reduction::kMean) divisor = part(totals, 1, {});
    loss = dense::map<fn::Div>(op, part(totals, 0, {}), divisor);
  }

  const bool is_of_logits = !input.is_same(log_probabilities);
  const auto derivative = [op, labels, is_of_logits, is_mean = reduction == Reduction::kMean,
                           shape = input.sizes().dims()](Grad g, Saved slopes, Saved total, Saved x,
                                                         Saved y) {
    if (GradMode::is_enabled()) {
      const Tensor spread(dense::spread_labels(op, dense_of(op, slopes), labels, shape));
      const Tensor share = is_mean ? g / where(total == 0, 1, total) : g;
      const Tensor by_picked = where(spread == 0, 0, share.unsqueeze(-1) * spread);
      return is_of_logits ? by_picked - softmax(x, -1) * by_picked.sum(-1, true) : by_picked;
    }
    if (is_mean && !is_of_logits) {
      return Tensor(dense::spread_labels(op, dense_of(op, slopes), labels, shape, dense_of(op, g),
                                         dense_of(op, total)));
    }
    const DenseTensor at_labels = map<fn::ShareSlope>(op, g, slopes, total);
    if (!is_of_logits) return Tensor(dense::spread_labels(op, at_labels, labels, shape));
    return Tensor(dense::apply_rowwise(
        {.function = RowFunction::kLogSoftmax, .length = shape.back(), .labels = labels},
        dense_of(op, y), at_labels));
  };
  return record(op, std::move(loss),
                wrt(input, derivative, Tensor(part(picked, 2, sizes)), Tensor(divisor),
                    is_of_logits ? input : Tensor(), is_of_logits ? log_probabilities : Tensor()));
}

// The same loss from recorded operations, for the options that those kernels lack.
Tensor composed_loss(const char* op, const Tensor& log_probabilities, const DenseTensor& labels,
                     IntArrayRef sizes, const Tensor& weight, const ClassLossOptions& options) {
  const Tensor counted = shaped(Tensor(labels) >= 0, sizes);
  const DenseTensor chosen = dense_of(op, Tensor(labels).clamp_min(0));
  const DenseTensor positions =
      dense::ravel({}, chosen, log_probabilities.size(-1), log_probabilities.numel());
  const Tensor picked = stop_at_masks(op, take_distinct(log_probabilities.flatten(), positions));
  Tensor terms = -shaped(picked, sizes);
  Tensor shares = counted;
  if (weight.defined()) {
    shares = counted * shaped(take(weight, chosen), sizes);
    terms = weigh(shares, terms);
  }
  if (const double smoothing = options.label_smoothing; smoothing != 0) {
    terms = weigh(terms.new_full({}, 1 - smoothing), terms) -
            smoothing * mean_of_unmasked(log_probabilities, weight);
  }
  terms = where(counted, terms, 0);
  if (options.reduction != Reduction::kMean) return reduced(terms, options.reduction);
  return terms.sum() / shares.to(terms.dtype()).sum();
}

Tensor class_loss(const char* op, const Tensor& given, bool are_logits, const Tensor& labels,
                  const ClassLossOptions& options) {
  const Traced traced(op);
  const Tensor scores = unrounded(classes_last(op, given, labels));
  const int64_t classes = scores.size(-1);
  const Tensor weight = unrounded(options.weight);
  if (weight.defined()) {
    if (dense_of(op, weight).sizes() != classes) {
      fail(op, "there are ", classes, " classes, but the weights have shape ", weight.sizes());
    }
    check_same_dtype_and_device(op, given, options.weight);
  }
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
    fail(op, "label_smoothing must be in [0, 1], not ", options.label_smoothing);
  const DenseTensor chosen =
      dense::checked_indices(op, "the labels", dense_of(op, labels), classes, options.ignore_index);
  if (classes == 0 && labels.numel() > 0) fail(op, "there are labels, but no classes");

  const bool is_composed = options.label_smoothing != 0 || is_recorded(weight);
  const bool is_fused =
      are_logits && !is_composed && dense::has_rowwise_kernel(dense_of(op, scores));
  const Tensor log_probabilities =
      are_logits ? log_softmax(is_fused ? constant(op, scores) : scores, -1) : scores;
  const Tensor loss =
      is_composed ? composed_loss(op, log_probabilities, chosen, labels.sizes(), weight, options)
                  : picked_loss(op, is_fused ? scores : log_probabilities, log_probabilities,
                                chosen, labels.sizes(), weight, options.reduction);
  return loss.to(given.dtype());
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
    const Tensor by_input = slope(count == 1 ? g : unrounded(g) / count, x, t);
    return std::array{by_input, wanted[1] ? -by_input : Tensor()};
  };
  const auto total = [&] {
    const DenseTensor wide =
        dense::sum_of<F>(op, wrap_dims(op, {}, input.dim()), count, dense_of(op, input),
                         dense_of(op, target), dense_of(op, settings)...);
    return dense::reshape(dense::cast(wide, result_dtype(input, target)), {});
  };
  return record_jointly(
      op, reduction == Reduction::kNone ? map<F>(op, input, target, settings...) : total(),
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
      .to(dense::result_type(
          std::array{&dense_of(kOp, logits), &dense_of(kOp, target), &dense_of(kOp, weight)}));
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options) {
  return class_loss("nll_loss", log_probabilities, /*are_logits=*/false, labels, options);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  return class_loss("cross_entropy", logits, /*are_logits=*/true, labels, options);
}

}  // namespace lacuna
