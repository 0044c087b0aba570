#pragma once

/// \file
/// Measures of how well a model classifies and ranks. They take tensors on any device, and are not
/// differentiable. A score of NaN is an error.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna::metrics {

/// Returns the fraction of predictions that equal their labels. If `predictions` has one more
/// dimension than `labels`, it holds a score for each class along dimension 1, and the first of the
/// highest scores is the prediction.
double accuracy(const Tensor& predictions, const Tensor& labels);

/// Returns the area under the ROC curve: the probability that a random positive sample scores above
/// a random negative one, where a tie counts as a half. The labels have the shape of the scores,
/// are 0 or 1, and must include both.
double auc(const Tensor& scores, const Tensor& labels);

/// Returns the fraction of a row's relevant items that are among its `k` highest scores, averaged
/// over the rows that have any.
///
/// Both matrices have shape [queries, items]. `relevance` may be sparse, and is positive for the
/// relevant items and zero elsewhere. Of equal scores the earlier ranks higher, and an item that
/// scores −∞ is never chosen.
double recall_at_k(const Tensor& scores, const Tensor& relevance, int64_t k);

/// Returns the normalised discounted cumulative gain of the `k` highest scores, averaged as in
/// recall_at_k(). The item at rank r, counted from 1, gains its relevance divided by log₂(r + 1).
double ndcg_at_k(const Tensor& scores, const Tensor& relevance, int64_t k);

}  // namespace lacuna::metrics
