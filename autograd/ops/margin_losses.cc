#include "lacuna/autograd/ops/margin_losses.h"

#include <string_view>

#include "lacuna/autograd/internal/loss_terms.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/distances.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                           const MarginLossOptions& options) {
  constexpr std::string_view kOp = "margin_ranking_loss";
  const Traced traced(kOp);
  check_pair(kOp, a, b);
  check_pair(kOp, a, target);
  const Tensor terms = (options.margin - target * (unrounded(a) - b)).clamp_min(0);
  return reduced(terms, options.reduction).to(promote_types(result_dtype(a, b), target.dtype()));
}

Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                             const MarginLossOptions& options) {
  constexpr std::string_view kOp = "cosine_embedding_loss";
  const Traced traced(kOp);
  check_pair(kOp, a, b);
  const Tensor cosines = cosine_similarity(unrounded(a), unrounded(b), -1, 1e-6);
  check_pair(kOp, cosines, target);
  dense::check_none(kOp, "each target must be 1 or -1",
                    dense_of(kOp, constant(kOp, target).abs() != 1));
  return reduced(where(target > 0, 1 - cosines, (cosines - options.margin).clamp_min(0)),
                 options.reduction)
      .to(result_dtype(a, b));
}

Tensor multi_margin_loss(const Tensor& scores, const Tensor& labels,
                         const MultiMarginLossOptions& options) {
  constexpr std::string_view kOp = "multi_margin_loss";
  const Traced traced(kOp);
  check_dim(kOp, "the scores", scores, 2);
  if (dense_of(kOp, labels).sizes() != dense_of(kOp, scores).size(0))
    fail(kOp, "scores of shape ", scores.sizes(), " need a label for each row, not shape ",
         labels.sizes());
  check_same_device(kOp, scores.device(), labels.device());
  if (options.p != 1 && options.p != 2) fail(kOp, "p must be 1 or 2, not ", options.p);
  const Tensor x = widened(kOp, scores);
  const Tensor own =
      Tensor(dense::checked_indices(kOp, "the labels", dense_of(kOp, labels), x.size(1)))
          .unsqueeze(1);
  const Tensor shortfalls =
      (x + (options.margin - x.gather(1, own))).clamp_min(0).scatter(1, own, 0);
  return reduced((options.p == 1 ? shortfalls : shortfalls.square()).mean(1), options.reduction)
      .to(reduced_dtype(scores.dtype()));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletLossOptions& options) {
  constexpr std::string_view kOp = "triplet_margin_loss";
  const Traced traced(kOp);
  check_pair(kOp, anchor, positive);
  check_pair(kOp, anchor, negative);
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return pairwise_distance(a, b, options.p, options.eps);
  };
  const Tensor centre = unrounded(anchor);
  const Tensor near = unrounded(positive);
  const Tensor far = unrounded(negative);
  const Tensor away =
      options.swap ? minimum(distance(centre, far), distance(near, far)) : distance(centre, far);
  return reduced((distance(centre, near) - away + options.margin).clamp_min(0), options.reduction)
      .to(promote_types(result_dtype(anchor, positive), negative.dtype()));
}

}  // namespace lacuna
