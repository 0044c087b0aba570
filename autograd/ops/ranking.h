#pragma once

// NaN ranks above every number, and of equal elements the first comes first.

#include <cstdint>
#include <optional>
#include <tuple>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The k largest or smallest elements along `dim`, best first, and their indices.
std::tuple<Tensor, Tensor> topk(const Tensor& x, int64_t k, int64_t dim = -1, bool largest = true);

/// Without a dimension, the position in the flattened tensor. NaN wins both, as in amax and amin.
Tensor argmax(const Tensor& x, std::optional<int64_t> dim = std::nullopt, bool keepdim = false);
Tensor argmin(const Tensor& x, std::optional<int64_t> dim = std::nullopt, bool keepdim = false);

/// The largest or smallest elements along `dim`, and their indices. One of a tie gets the gradient.
std::tuple<Tensor, Tensor> max(const Tensor& x, int64_t dim, bool keepdim = false);
std::tuple<Tensor, Tensor> min(const Tensor& x, int64_t dim, bool keepdim = false);

/// The elements in order along `dim`, and their indices.
std::tuple<Tensor, Tensor> sort(const Tensor& x, int64_t dim = -1, bool descending = false);
Tensor argsort(const Tensor& x, int64_t dim = -1, bool descending = false);

}  // namespace lacuna
