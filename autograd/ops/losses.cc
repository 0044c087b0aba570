#include "lacuna/autograd/ops/losses.h"

#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/tensor/ops/indices.h"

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
  const Tensor terms = where(counted, -shaped(picked, labels.sizes()), 0);
  if (options.reduction != Reduction::kMean) return reduced(terms, options.reduction);
  return (terms.to(compute_dtype(terms.dtype())).sum() / counted.sum()).to(terms.dtype());
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  check_pair("mse_loss", input, target);
  return reduced((input - target).square(), options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options) {
  check_pair("binary_cross_entropy_with_logits", logits, target);
  return reduced((1 - target) * logits - log_sigmoid(logits), options.reduction);
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options) {
  constexpr std::string_view kOp = "nll_loss";
  return negative_likelihood(kOp, classes_last(kOp, log_probabilities, labels), labels, options);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const ClassLossOptions& options) {
  constexpr std::string_view kOp = "cross_entropy";
  return negative_likelihood(kOp, log_softmax(classes_last(kOp, logits, labels), -1), labels,
                             options);
}

}  // namespace lacuna
