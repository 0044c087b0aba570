#pragma once

// Reductions go over the given dimensions, or over all if none is given. Their results are dense.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// These count a sparse tensor's unstored entries as zeros. Integers and Bool sum to Long.
Tensor sum(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
Tensor mean(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// NaN wins, and ties share the gradient evenly; the share of an unstored zero is lost.
Tensor amax(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
Tensor amin(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Whether any or all elements are not zero.
Tensor any(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
Tensor all(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Of dense tensors. Its derivatives are exact where elements are zero.
Tensor prod(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Running sums of a dense tensor. Integers and Bool give Long.
Tensor cumsum(const Tensor& x, int64_t dim);

/// Sums down to sizes that broadcast to those of `x`: the adjoint of expand.
Tensor sum_to_size(const Tensor& x, IntArrayRef sizes);

enum class Reduce : uint8_t { kSum, kMean, kMax, kMin };

/// Reduces one dimension of a sparse tensor over its stored entries only. Where there are none the
/// result is 0. Ties share the gradient evenly.
Tensor reduce_stored(const Tensor& x, int64_t dim, Reduce reduce);

}  // namespace lacuna
