#pragma once

/// \file
/// Activation functions.

#include <cstdint>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the rectified linear unit, max(x, 0), of each element. A sparse tensor keeps its
/// pattern.
Tensor relu(const Tensor& input);
/// Computes the hyperbolic tangent of each element. A sparse tensor keeps its pattern.
Tensor tanh(const Tensor& input);
/// Multiplies the negative elements by `negative_slope`, and keeps the others. A sparse tensor
/// keeps its pattern.
Tensor leaky_relu(const Tensor& input, double negative_slope = 0.01);
/// Computes the exponential linear unit of each element: x if it is positive, or else alpha·(exp(x)
/// - 1). A sparse tensor keeps its pattern.
Tensor elu(const Tensor& input, double alpha = 1);
/// Computes the sigmoid linear unit, x·sigmoid(x), of each element. A sparse tensor keeps its
/// pattern.
Tensor silu(const Tensor& input);
/// Computes the Gaussian error linear unit of each element. `approximate` is "none" for the exact
/// function, or "tanh" for the approximation by tanh. A sparse tensor keeps its pattern.
Tensor gelu(const Tensor& input, std::string_view approximate = "none");

/// Computes log(1 + exp(beta·x)) / beta for each element of a dense tensor. Where beta·x is above
/// the threshold, the result is x itself.
Tensor softplus(const Tensor& input, double beta = 1, double threshold = 20);
/// Computes the logistic function, 1 / (1 + exp(-x)), of each element of a dense tensor.
Tensor sigmoid(const Tensor& input);
/// Computes the logarithm of the sigmoid of each element of a dense tensor, without overflow.
Tensor log_sigmoid(const Tensor& input);

/// Computes the softmax along a dimension. For a sparse tensor it runs over the stored entries
/// only, and keeps the pattern.
Tensor softmax(const Tensor& input, int64_t dim);
/// Computes the logarithm of the softmax along a dimension. For a sparse tensor it runs over the
/// stored entries only, and keeps the pattern.
Tensor log_softmax(const Tensor& input, int64_t dim);

}  // namespace lacuna
