#pragma once

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Gives the trailing dimensions, which have `normalized_shape`, mean 0 and variance 1; then scales
/// and shifts them by a weight and a bias of that shape, if those are defined.
Tensor layer_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);

/// The same for each channel of [batch, channels, ...]. Training uses the batch's statistics, and
/// moves the running ones, if defined, towards them by `momentum`. Otherwise it uses the running
/// ones.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum = 0.1, double eps = 1e-5);

}  // namespace lacuna
