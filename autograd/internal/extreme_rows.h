#pragma once

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/sparse/algebra/extremes.h"

namespace lacuna::internal {

using sparse::Ties;

/// As spmm, with the maximum or the minimum of each row's terms in place of their sum.
Tensor extreme_of_rows(const char* op, Fold fold, const sparse::Matrix& matrix,
                       const Tensor& weights, const Tensor& x, GradientLayout gradient, Ties ties);

}  // namespace lacuna::internal
