#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Each value of total = factor × total + term along `dim`, from its start or from its end, in the
/// compute dtype. If the factors are undefined these are running sums, and if the terms are,
/// running products. Otherwise the two have one shape and dtype.
DenseTensor scan(const DenseTensor& terms, const DenseTensor& factors, int64_t dim,
                 bool reversed = false);

}  // namespace lacuna::dense
