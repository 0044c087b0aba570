#pragma once

/// \file
/// Lengths, angles and distances of floating-point vectors, dense or sparse. Where a length or a
/// distance is zero, so is its gradient.

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The options of normalize().
struct NormalizeOptions {
  /// The exponent of the norm.
  double p = 2;
  /// The dimension along which the vectors run.
  int64_t dim = 1;
  /// The least norm to divide by.
  double eps = 1e-12;
};

/// Divides each vector by its norm. A sparse tensor keeps its pattern.
Tensor normalize(const Tensor& x, const NormalizeOptions& options = {});

/// Computes the cosine of the angle between the vectors of `a` and `b` that run along `dim`. The
/// two broadcast, and a norm below `eps` counts as `eps`.
Tensor cosine_similarity(const Tensor& a, const Tensor& b, int64_t dim = 1, double eps = 1e-8);

/// Computes the p-norm of a - b + eps along the last dimension. If both are sparse, `eps` is left
/// out.
Tensor pairwise_distance(const Tensor& a, const Tensor& b, double p = 2, double eps = 1e-6,
                         bool keepdim = false);

/// Computes the p-norm distance from each row of `a` to each row of `b`. Shapes [..., m, k] and
/// [..., n, k] give [..., m, n]. Rows that nearly agree get an accurate distance, even when they
/// are long. Only for p = 2 may the operands be sparse.
Tensor cdist(const Tensor& a, const Tensor& b, double p = 2);

}  // namespace lacuna
