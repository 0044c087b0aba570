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
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options = {});

struct ClassLossOptions {
  Reduction reduction = Reduction::kMean;
  /// Examples with this label count for nothing, in the mean too.
  int64_t ignore_index = -100;
};

/// The classes are dimension 1 of [examples, classes, ...], or the only one. Labels are Long or
/// Int, and have the other dimensions.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels,
                const ClassLossOptions& options = {});
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const ClassLossOptions& options = {});

}  // namespace lacuna
