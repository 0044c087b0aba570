#pragma once

// Random tensors, from the stream that manual_seed starts. A seed gives the same stream whatever
// the number of threads or the device.

#include <cstdint>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Uniform in [0, 1).
Tensor rand(IntArrayRef sizes, const TensorOptions& options = {});
Tensor rand(IntArrayRef sizes, const Generator& generator, const TensorOptions& options = {});
Tensor rand_like(const Tensor& x, const TensorOptions& options = {});

/// Normal, with mean 0 and variance 1.
Tensor randn(IntArrayRef sizes, const TensorOptions& options = {});
Tensor randn(IntArrayRef sizes, const Generator& generator, const TensorOptions& options = {});
Tensor randn_like(const Tensor& x, const TensorOptions& options = {});

/// Uniform in [low, high); Long by default.
Tensor randint(int64_t high, IntArrayRef sizes, const TensorOptions& options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const TensorOptions& options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const Generator& generator,
               const TensorOptions& options = {});

/// The numbers below n, shuffled; Long by default.
Tensor randperm(int64_t n, const TensorOptions& options = {});
Tensor randperm(int64_t n, const Generator& generator, const TensorOptions& options = {});

/// 1 with each element's probability, else 0.
Tensor bernoulli(const Tensor& probabilities, const Generator& generator = default_generator());

/// Draws Long indices into a vector of weights, or into each row of a matrix of them. The weights
/// are finite and not negative, and need not sum to 1.
Tensor multinomial(const Tensor& weights, int64_t samples, bool replacement = false,
                   const Generator& generator = default_generator());

/// In training, zeroes each element with probability p and scales the rest by 1 / (1 - p).
/// A sparse tensor keeps its pattern.
Tensor dropout(const Tensor& x, double p = 0.5, bool train = true);

}  // namespace lacuna
