#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// The softmax of a floating tensor along `dim`, or its logarithm.
DenseTensor softmax(const DenseTensor& x, int64_t dim, bool logarithm);

}  // namespace lacuna::dense
