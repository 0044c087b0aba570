#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Running sums along `dim`, from its start or from its end, in the compute dtype of `x`.
DenseTensor running_sums(const DenseTensor& x, int64_t dim, bool reversed = false);

}  // namespace lacuna::dense
