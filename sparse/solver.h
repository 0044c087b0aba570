#pragma once

#include <functional>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::sparse {

/// Solves a square system, or its transpose, for the columns of a contiguous matrix.
using Solver = std::function<DenseTensor(const DenseTensor& right, bool transposed)>;

}  // namespace lacuna::sparse
