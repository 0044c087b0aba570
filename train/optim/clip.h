#pragma once

/// \file
/// Gradient clipping. It changes dense and sparse gradients in place, in time proportional to their
/// stored values.

#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Scales the gradients so that their joint norm is at most `max_norm`, and returns the norm that
/// they had before. The norm covers all shards of a sharded table, so if one is among the
/// parameters, every rank must make this call.
double clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                       double norm_type = 2);

/// Limits each element of each gradient to [-limit, limit].
void clip_grad_value_(const std::vector<Tensor>& parameters, double limit);

}  // namespace lacuna
