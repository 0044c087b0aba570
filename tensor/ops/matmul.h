#pragma once

#include "lacuna/tensor/dense_tensor.h"

namespace lacuna::dense {

/// [m, k] × [k, n], or [batch, m, k] × [batch, k, n], of one dtype. The shapes must agree.
DenseTensor matmul(const DenseTensor& a, const DenseTensor& b);

}  // namespace lacuna::dense
