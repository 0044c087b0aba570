#pragma once

#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/sparse/ops/extremes.h"

namespace lacuna::ops {

using sparse::Ties;

/// As spmm, with the maximum or the minimum of each row's terms in place of their sum.
Tensor extreme_of_rows(const char* op, Fold fold, const sparse::Matrix& matrix,
                       const Tensor& weights, const Tensor& x, RowGradient gradient, Ties ties);

}  // namespace lacuna::ops
