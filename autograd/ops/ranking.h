#pragma once

/// \file
/// Sorting and selection. NaN ranks above every number, and equal elements keep their order.
///
/// topk(), argmax(), argmin(), max() and min() also take sparse tensors. They give the dense
/// result, in which unstored elements count as zeros, at the cost of the entries and the result.

#include <cstdint>
#include <optional>
#include <tuple>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Returns the `k` largest elements along a dimension in descending order, and their indices. If
/// `largest` is false, it returns the smallest in ascending order.
std::tuple<Tensor, Tensor> topk(const Tensor& x, int64_t k, int64_t dim = -1, bool largest = true);

/// Returns the index of the largest element along `dim`, or in the flattened tensor if there is no
/// `dim`. NaN counts as the largest, as in amax().
Tensor argmax(const Tensor& x, std::optional<int64_t> dim = std::nullopt, bool keepdim = false);
/// Returns the index of the smallest element along `dim`, or in the flattened tensor if there is no
/// `dim`. NaN counts as the smallest, as in amin().
Tensor argmin(const Tensor& x, std::optional<int64_t> dim = std::nullopt, bool keepdim = false);

/// Returns the largest elements along a dimension, and their indices. In a tie, the first gets the
/// whole gradient.
std::tuple<Tensor, Tensor> max(const Tensor& x, int64_t dim, bool keepdim = false);
/// Returns the smallest elements along a dimension, and their indices. In a tie, the first gets the
/// whole gradient.
std::tuple<Tensor, Tensor> min(const Tensor& x, int64_t dim, bool keepdim = false);

/// Returns the `k`-th smallest elements along a dimension, counting from 1, and their indices.
std::tuple<Tensor, Tensor> kthvalue(const Tensor& x, int64_t k, int64_t dim = -1,
                                    bool keepdim = false);
/// Returns the medians along a dimension, and their indices. Of two middle elements it takes the
/// lower. If there is a NaN, it takes the first NaN.
std::tuple<Tensor, Tensor> median(const Tensor& x, int64_t dim, bool keepdim = false);
/// Returns the median of all elements. Those that are equal to it share the gradient evenly.
Tensor median(const Tensor& x);

/// Sorts stably along a dimension, and returns the sorted elements and their original indices.
std::tuple<Tensor, Tensor> sort(const Tensor& x, int64_t dim = -1, bool descending = false);
/// Returns the indices that sort a tensor stably along a dimension.
Tensor argsort(const Tensor& x, int64_t dim = -1, bool descending = false);

}  // namespace lacuna
