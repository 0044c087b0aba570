#pragma once

/// \file
/// Layer, RMS and batch normalisation.

#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Normalises the trailing dimensions, which must have `normalized_shape`, to mean 0 and variance
/// 1. The result is then scaled by `weight` and shifted by `bias`, which have that shape, if they
/// are defined.
Tensor layer_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);

/// Divides the trailing dimensions, which must have `normalized_shape`, by the root of their mean
/// square plus `eps`, and scales the result by `weight` if that is defined. By default `eps` is the
/// machine epsilon of Double for a Double tensor, and otherwise that of Float.
Tensor rms_norm(const Tensor& x, IntArrayRef normalized_shape, const Tensor& weight = {},
                std::optional<double> eps = {});

/// Normalises each channel of a tensor of shape [batch, channels, ...], and then applies `weight`
/// and `bias` if they are defined. In training it uses the batch's mean and variance, and moves the
/// running statistics, if defined, towards them by the fraction `momentum`. Otherwise it uses the
/// running statistics.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum = 0.1, double eps = 1e-5);

}  // namespace lacuna
