#pragma once

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// [m, k] × [k, n], or [batch, m, k] × [batch, k, n], rounded once to `dtype`. The shapes must
/// agree, and the three dtypes must have one compute dtype.
DenseTensor matmul(const DenseTensor& a, const DenseTensor& b, DType dtype);

}  // namespace lacuna::dense
