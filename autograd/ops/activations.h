#pragma once

#include <cstdint>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// These keep zero, so they take sparse tensors too.
Tensor relu(const Tensor& input);
Tensor tanh(const Tensor& input);
Tensor leaky_relu(const Tensor& input, double negative_slope = 0.01);
Tensor elu(const Tensor& input, double alpha = 1);
Tensor silu(const Tensor& input);
/// `approximate` is "none" or "tanh".
Tensor gelu(const Tensor& input, std::string_view approximate = "none");

/// log(1 + exp(beta·x)) / beta, or x itself where beta·x is above the threshold.
Tensor softplus(const Tensor& input, double beta = 1, double threshold = 20);
Tensor sigmoid(const Tensor& input);
Tensor log_sigmoid(const Tensor& input);

/// Of a sparse tensor, these are over its stored entries and keep its pattern.
Tensor softmax(const Tensor& input, int64_t dim);
Tensor log_softmax(const Tensor& input, int64_t dim);

}  // namespace lacuna
