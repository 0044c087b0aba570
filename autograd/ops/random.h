#pragma once

/// \file
/// Random tensors. They come from default_generator() unless another is given. A seed gives the
/// same sequence on every device and with any number of threads.

#include <cstdint>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Draws numbers that are uniform in [0, 1).
Tensor rand(IntArrayRef sizes, const TensorOptions& options = {});
/// Draws numbers that are uniform in [0, 1) from the given generator.
Tensor rand(IntArrayRef sizes, const Generator& generator, const TensorOptions& options = {});
/// Draws numbers that are uniform in [0, 1), with the shape, dtype and device of `x`, and its
/// pattern if it is sparse.
Tensor rand_like(const Tensor& x, const TensorOptions& options = {});

/// Draws numbers from the standard normal distribution.
Tensor randn(IntArrayRef sizes, const TensorOptions& options = {});
/// Draws numbers from the standard normal distribution, with the given generator.
Tensor randn(IntArrayRef sizes, const Generator& generator, const TensorOptions& options = {});
/// Draws numbers from the standard normal distribution, with the shape, dtype and device of `x`,
/// and its pattern if it is sparse.
Tensor randn_like(const Tensor& x, const TensorOptions& options = {});

/// Draws integers that are uniform in [0, high), as Long by default.
Tensor randint(int64_t high, IntArrayRef sizes, const TensorOptions& options = {});
/// Draws integers that are uniform in [low, high), as Long by default.
Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const TensorOptions& options = {});
/// Draws integers that are uniform in [low, high) from the given generator, as Long by default.
Tensor randint(int64_t low, int64_t high, IntArrayRef sizes, const Generator& generator,
               const TensorOptions& options = {});

/// Draws a random permutation of the integers from 0 to n - 1, as Long by default.
Tensor randperm(int64_t n, const TensorOptions& options = {});
/// Draws a random permutation of the integers from 0 to n - 1 from the given generator.
Tensor randperm(int64_t n, const Generator& generator, const TensorOptions& options = {});

/// Draws 1 with the probability that each element gives, and 0 otherwise.
Tensor bernoulli(const Tensor& probabilities, const Generator& generator = default_generator());

/// Draws `samples` Long indices in proportion to a vector of weights, or to each row of a matrix of
/// them. The weights must be finite and not negative, and need not sum to 1. They may be sparse,
/// and then the cost follows their entries.
Tensor multinomial(const Tensor& weights, int64_t samples, bool replacement = false,
                   const Generator& generator = default_generator());

/// Zeroes each element with probability `p`, and scales the rest by 1 / (1 - p). If `train` is
/// false it returns `x` itself. A sparse tensor keeps its pattern.
Tensor dropout(const Tensor& x, double p = 0.5, bool train = true);

}  // namespace lacuna
