#pragma once

// These set a tensor's stored numbers in place, outside the graph, and return it.

#include "lacuna/autograd/tensor.h"

namespace lacuna::nn::init {

Tensor constant_(const Tensor& x, Scalar value);
inline Tensor zeros_(const Tensor& x) { return constant_(x, 0); }
inline Tensor ones_(const Tensor& x) { return constant_(x, 1); }
Tensor uniform_(const Tensor& x, double low = 0, double high = 1);
Tensor normal_(const Tensor& x, double mean = 0, double std = 1);

// These take a weight as [outputs, inputs, ...]. The fans of a sparse one are its mean entries in a
// row and in a column.

double fan_in(const Tensor& weight);

/// Variance gain² · 2 / (inputs + outputs) (Glorot and Bengio, 2010).
Tensor xavier_uniform_(const Tensor& weight, double gain = 1);
Tensor xavier_normal_(const Tensor& weight, double gain = 1);

/// Variance 2 / (inputs · (1 + slope²)), for a leaky ReLU of that slope (He et al., 2015).
Tensor kaiming_uniform_(const Tensor& weight, double slope = 0);
Tensor kaiming_normal_(const Tensor& weight, double slope = 0);

}  // namespace lacuna::nn::init
