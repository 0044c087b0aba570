#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Joins dense tensors along a dimension that they have.
Tensor cat(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Joins dense tensors of one shape along a new dimension.
Tensor stack(const std::vector<Tensor>& tensors, int64_t dim = 0);

}  // namespace lacuna
