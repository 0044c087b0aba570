#pragma once

/// \file
/// Norms and statistics of floating-point tensors. They run over the dimensions `dims`, or over all
/// if none is given.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the p-norm of the elements of a dense or sparse tensor. `p` may be infinite, and 0
/// counts the elements that are not zero. Where the norm is zero, so is its gradient.
Tensor norm(const Tensor& x, double p = 2, IntArrayRef dims = {}, bool keepdim = false);

/// Computes the variance of a dense tensor. It divides by n - 1 if `unbiased`, or else by n.
Tensor var(const Tensor& x, IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false);
/// Computes the standard deviation of a dense tensor: the square root of var().
Tensor std(const Tensor& x, IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false);

/// Computes the variance of all elements. As in libtorch, a lone bool means `unbiased` and not a
/// dimension.
Tensor var(const Tensor& x, std::same_as<bool> auto unbiased) { return x.var(unbiased); }
/// Computes the standard deviation of all elements. As in libtorch, a lone bool means `unbiased`
/// and not a dimension.
Tensor std(const Tensor& x, std::same_as<bool> auto unbiased) { return x.std(unbiased); }

/// Computes log(sum(exp(x))) of a dense tensor, without overflow.
Tensor logsumexp(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

}  // namespace lacuna
