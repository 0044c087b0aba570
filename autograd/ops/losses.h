#pragma once

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// What a loss does with its terms.
enum class Reduction : uint8_t { kNone, kMean, kSum };

struct LossOptions {
  Reduction reduction = Reduction::kMean;
};

/// The input and the target must have the same shape: broadcasting them is nearly always a mistake.
Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
/// Logarithms are limited to -100, so that probabilities of 0 and 1 give finite losses.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const LossOptions& options = {});
/// The terms are target·(log(target) - input), where the input is a log-probability.
Tensor kl_div(const Tensor& input, const Tensor& target, const LossOptions& options = {});

struct HuberLossOptions {
  Reduction reduction = Reduction::kMean;
  /// The error at which the loss turns from quadratic to linear.
  double delta = 1;
};

/// `smooth_l1_loss` is `huber_loss` over delta.
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options = {});
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const HuberLossOptions& options = {});

struct LogisticLossOptions {
  Reduction reduction = Reduction::kMean;
  /// A factor for the positive examples, which broadcasts to the target.
  Tensor pos_weight = {};
};

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LogisticLossOptions& options = {});

struct ClassLossOptions {
  Reduction reduction = Reduction::kMean;
  /// Examples with this label count for nothing, in the mean too.
  int64_t ignore_index = -100;
  /// A factor for each class. A mean is then over the labels' weights.
  Tensor weight = {};
  /// The share of each target that is spread evenly over all classes that are not masked with −∞.
  double label_smoothing = 0;
};

/// The classes are dimension 1 of [examples, classes, ...], or the only one. Labels are Long or
/// Int, and have the other dimensions.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options = {});
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const ClassLossOptions& options = {});

}  // namespace lacuna
