#pragma once

// Reductions of floating-point tensors over the given dimensions, or over all if none is given.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The p-norm, for sparse tensors too. `p` may be infinite, and 0 counts the elements that are not
/// zero. Where the norm is zero, so is its gradient.
Tensor norm(const Tensor& x, double p = 2, IntArrayRef dims = {}, bool keepdim = false);

/// The variance and the standard deviation of a dense tensor; if `unbiased`, over n - 1.
Tensor var(const Tensor& x, IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false);
Tensor std(const Tensor& x, IntArrayRef dims = {}, bool unbiased = true, bool keepdim = false);

/// As in libtorch, a bool alone is `unbiased` and not a dimension.
Tensor var(const Tensor& x, std::same_as<bool> auto unbiased) { return x.var(unbiased); }
Tensor std(const Tensor& x, std::same_as<bool> auto unbiased) { return x.std(unbiased); }

/// log(sum(exp(x))) of a dense tensor, without overflow.
Tensor logsumexp(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

}  // namespace lacuna
