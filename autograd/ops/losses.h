#pragma once

/// \file
/// Loss functions. An input and its target must have the same shape, since broadcasting them is
/// nearly always a mistake.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// How a loss combines its terms.
enum class Reduction : uint8_t {
  kNone,  ///< Returns every term.
  kMean,  ///< Returns the mean of the terms.
  kSum    ///< Returns the sum of the terms.
};

/// The options of the losses that have no others.
struct LossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
};

/// Computes the squared error between an input and a target of the same shape.
Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
/// Computes the absolute error between an input and a target of the same shape.
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
/// Computes the binary cross entropy between probabilities and targets, both in [0, 1]. Logarithms
/// are clamped at -100, so that probabilities of 0 and 1 give finite losses.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            const LossOptions& options = {});
/// Computes the Kullback-Leibler divergence, whose terms are target·(log(target) - input). The
/// input holds log-probabilities, and the target probabilities. The mean is over all elements, not
/// over the batch.
Tensor kl_div(const Tensor& input, const Tensor& target, const LossOptions& options = {});

/// The options of huber_loss() and smooth_l1_loss().
struct HuberLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// The error at which the loss turns from quadratic to linear.
  double delta = 1;
};

/// Computes the Huber loss, which is quadratic for errors up to `delta` and linear beyond.
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options = {});
/// Computes huber_loss() divided by `delta`, or l1_loss() if `delta` is 0.
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const HuberLossOptions& options = {});

/// The options of binary_cross_entropy_with_logits().
struct LogisticLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// A factor for the positive examples, if defined. It is broadcast to the target's shape.
  Tensor pos_weight = {};
};

/// Computes the binary cross entropy between the sigmoid of the logits and the targets, without
/// overflow.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LogisticLossOptions& options = {});

/// The options of nll_loss() and cross_entropy().
struct ClassLossOptions {
  /// How the terms are combined.
  Reduction reduction = Reduction::kMean;
  /// A label whose examples are left out of the loss, and of the count of a mean.
  int64_t ignore_index = -100;
  /// A factor for each class, if defined. A mean then divides by the sum of the labels' weights.
  Tensor weight = {};
  /// The fraction of each target that is spread evenly over the classes, except those masked with
  /// −∞.
  double label_smoothing = 0;
};

/// Computes the negative log-likelihood of class labels. The input has shape [classes] or
/// [examples, classes, ...]. The labels are Long or Int, and have that shape without the classes.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options = {});
/// Computes the cross entropy between logits and class labels. It is nll_loss() of the
/// log_softmax() over the classes, and takes the same shapes.
///
/// Floating-point labels are instead the probability of each class. They have the shape of the
/// logits, and may be sparse. A mean then divides by the number of examples, even if there are
/// weights.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const ClassLossOptions& options = {});

}  // namespace lacuna
