#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::internal {

/// Records a value that is some dense tensors, joined along a dimension.
Tensor record_cat(DenseTensor value, const std::vector<Tensor>& parts, int64_t dim);

}  // namespace lacuna::internal
