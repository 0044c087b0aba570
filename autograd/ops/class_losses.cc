// The losses of losses.h that take classes.

#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/loss_terms.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/labels.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/rowwise.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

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
  return scores.dim() <= 2 ? scores : scores.movedim(class_dim, -1);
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

void check_class_options(std::string_view op, const Tensor& scores, int64_t classes,
                         const ClassLossOptions& options) {
  if (const Tensor& weight = options.weight; weight.defined()) {
    if (dense_of(op, weight).sizes() != classes) {
      fail(op, "there are ", classes, " classes, but the weights have shape ", weight.sizes());
    }
    check_same_dtype_and_device(op, scores, weight);
  }
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
    fail(op, "label_smoothing must be in [0, 1], not ", options.label_smoothing);
}

Tensor cross_entropy_of_probabilities(const Tensor& logits, const Tensor& target,
                                      const ClassLossOptions& options) {
  constexpr const char* kOp = "cross_entropy";
  const Traced traced(kOp);
  check_floating(kOp, logits);
  if (dense_of(kOp, logits).sizes() != target.sizes())
    fail(kOp, "a floating-point target holds probabilities, and needs the logits' shape ",
         logits.sizes(), ", not ", target.sizes());
  check_same_device(kOp, logits.device(), target.device());
  const int64_t dim = existing_dim(kOp, logits.dim() > 1 ? 1 : 0, logits.sizes());
  check_class_options(kOp, logits, logits.size(dim), options);
  if (options.ignore_index >= 0)
    fail(kOp, "probabilities have no label ", options.ignore_index, " to ignore");

  const Tensor log_probabilities = log_softmax(unrounded(logits), dim);
  const Tensor weight = unrounded(options.weight);
  Tensor shares = unrounded(target);
  if (weight.defined())
    shares = shares * weight.reshape(concat(weight.numel(), Dims(logits.dim() - dim - 1, 1)));
  Tensor terms = -weigh(shares, log_probabilities).sum(dim);
  if (const double smoothing = options.label_smoothing; smoothing != 0) {
    terms = weigh(terms.new_full({}, 1 - smoothing), terms) -
            smoothing * mean_of_unmasked(log_probabilities.movedim(dim, -1), weight);
  }
  return reduced(terms, options.reduction).to(result_dtype(logits, target));
}

Tensor class_loss(const char* op, const Tensor& given, bool are_logits, const Tensor& labels,
                  const ClassLossOptions& options) {
  const Traced traced(op);
  const Tensor scores = unrounded(classes_last(op, given, labels));
  const int64_t classes = scores.size(-1);
  check_class_options(op, given, classes, options);
  const Tensor weight = unrounded(options.weight);
  const DenseTensor chosen =
      dense::checked_indices(op, "the labels", dense_of(op, labels), classes, options.ignore_index);
  if (classes == 0 && labels.numel() > 0) fail(op, "there are labels, but no classes");

  const bool is_composed = options.label_smoothing != 0 || is_recorded(weight);
  const bool is_fused = are_logits && !is_composed &&
                        dense::has_rowwise_kernel(dense_of(op, scores), RowFunction::kLogSoftmax);
  const Tensor log_probabilities =
      are_logits ? log_softmax(is_fused ? constant(op, scores) : scores, -1) : scores;
  const Tensor loss =
      is_composed ? composed_loss(op, log_probabilities, chosen, labels.sizes(), weight, options)
                  : picked_loss(op, is_fused ? scores : log_probabilities, log_probabilities,
                                chosen, labels.sizes(), weight, options.reduction);
  return loss.to(reduced_dtype(given.dtype()));
}

}  // namespace

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options) {
  return class_loss("nll_loss", log_probabilities, /*are_logits=*/false, labels, options);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  if (labels.defined() && labels.is_floating_point())
    return cross_entropy_of_probabilities(logits, labels, options);
  return class_loss("cross_entropy", logits, /*are_logits=*/true, labels, options);
}

}  // namespace lacuna
