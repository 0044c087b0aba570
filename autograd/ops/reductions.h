#pragma once

/// \file
/// Reductions, whose results are dense. They run over the dimensions `dims`, or over all if none is
/// given. With `keepdim`, the reduced dimensions stay with size 1.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Sums the elements over the given dimensions, or over all. Integers and Bool give Long.
Tensor sum(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
/// Computes the mean of floating-point elements over the given dimensions, or over all. The
/// elements that a sparse tensor does not store count as zeros.
Tensor mean(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Computes the maximum over the given dimensions, or over all. It is NaN if any element is. Ties
/// share the gradient evenly. The elements that a sparse tensor does not store count as zeros, and
/// their share of the gradient is dropped.
Tensor amax(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
/// Computes the minimum over the given dimensions, or over all. NaN, ties and sparse tensors behave
/// as in amax().
Tensor amin(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Tests whether any element is not zero, over the given dimensions or over all.
Tensor any(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
/// Tests whether no element is zero, over the given dimensions or over all.
Tensor all(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);
/// Counts the elements that are not zero, over the given dimensions or over all.
Tensor count_nonzero(const Tensor& x, IntArrayRef dims = {});

/// Multiplies the elements of a dense tensor over the given dimensions, or over all. Its
/// derivatives are exact even where elements are zero.
Tensor prod(const Tensor& x, IntArrayRef dims = {}, bool keepdim = false);

/// Sums `x` down to a shape that broadcasts to its own. It is the adjoint of broadcast_to().
Tensor sum_to_size(const Tensor& x, IntArrayRef sizes);

/// How reduce_stored(), aggregate() and embedding_bag() combine a group of values.
enum class Reduce : uint8_t {
  kSum,   ///< Takes their sum.
  kMean,  ///< Takes their mean.
  kMax,   ///< Takes the largest.
  kMin    ///< Takes the smallest.
};

/// Reduces one dimension of a sparse tensor over its stored entries only. Where there are none the
/// result is 0. Ties share the gradient evenly.
Tensor reduce_stored(const Tensor& x, int64_t dim, Reduce reduce);

}  // namespace lacuna
