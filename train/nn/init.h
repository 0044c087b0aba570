#pragma once

/// \file
/// Initialisers of parameters. Each sets a tensor's stored values in place, outside the graph, and
/// returns the tensor. A weight has shape [outputs, inputs, ...].

#include "lacuna/autograd/tensor.h"

namespace lacuna::nn::init {

/// Sets the stored values to `value`.
Tensor constant_(const Tensor& x, Scalar value);
/// Sets the stored values to 0.
inline Tensor zeros_(const Tensor& x) { return constant_(x, 0); }
/// Sets the stored values to 1.
inline Tensor ones_(const Tensor& x) { return constant_(x, 1); }
/// Draws the stored values uniformly between `low` and `high`.
Tensor uniform_(const Tensor& x, double low = 0, double high = 1);
/// Draws the stored values from a normal distribution.
Tensor normal_(const Tensor& x, double mean = 0, double std = 1);

/// Returns the number of inputs to each output of a weight of shape [outputs, inputs, ...]. For a
/// sparse weight, the fan-in is the mean number of entries in a row, and the fan-out that in a
/// column.
double fan_in(const Tensor& weight);

/// Draws a weight uniformly, with variance gain² · 2 / (fan-in + fan-out) (Glorot and Bengio,
/// 2010).
Tensor xavier_uniform_(const Tensor& weight, double gain = 1);
/// Draws a weight normally, with variance gain² · 2 / (fan-in + fan-out) (Glorot and Bengio, 2010).
Tensor xavier_normal_(const Tensor& weight, double gain = 1);

/// Draws a weight uniformly, with variance 2 / (fan-in · (1 + slope²)). This suits a leaky ReLU of
/// that slope (He et al., 2015).
Tensor kaiming_uniform_(const Tensor& weight, double slope = 0);
/// Draws a weight normally, with variance 2 / (fan-in · (1 + slope²)). This suits a leaky ReLU of
/// that slope (He et al., 2015).
Tensor kaiming_normal_(const Tensor& weight, double slope = 0);

}  // namespace lacuna::nn::init
