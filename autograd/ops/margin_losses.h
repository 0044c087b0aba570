#pragma once

/// \file
/// Losses that ask for a margin between what should be near and what should be far. The operands
/// are dense.

#include <cstdint>

#include "lacuna/autograd/ops/losses.h"

namespace lacuna {

/// The options of margin_ranking_loss() and cosine_embedding_loss().
struct MarginLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// The margin.
  double margin = 0;
};

/// Computes max(0, margin - target·(a - b)) for three tensors of one shape. The target is 1 where
/// `a` should be the larger, and -1 where `b` should.
Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                           const MarginLossOptions& options = {});

/// Computes, for each pair of rows, 1 - cosine where the target is 1, and max(0, cosine - margin)
/// where it is -1.
Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                             const MarginLossOptions& options = {});

/// The options of multi_margin_loss().
struct MultiMarginLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// By how much the score of the label should exceed each other one.
  double margin = 1;
  /// The power of each shortfall, 1 or 2.
  int64_t p = 1;
};

/// Computes the multi-class hinge loss of scores [examples, classes] and their labels. An example's
/// term is the sum of max(0, margin - the label's score + score)ᵖ over the other classes, divided
/// by the number of classes.
Tensor multi_margin_loss(const Tensor& scores, const Tensor& labels,
                         const MultiMarginLossOptions& options = {});

/// The options of triplet_margin_loss().
struct TripletLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// By how much the negative should be further away than the positive.
  double margin = 1;
  /// The exponent of the distance.
  double p = 2;
  /// The number that pairwise_distance() adds to each difference.
  double eps = 1e-6;
  /// Whether the negative's distance from the positive counts instead, if that is smaller.
  bool swap = false;
};

/// Computes max(0, d(anchor, positive) - d(anchor, negative) + margin) for three tensors of one
/// shape, where d is pairwise_distance().
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletLossOptions& options = {});

}  // namespace lacuna
