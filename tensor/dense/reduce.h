#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>
#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::dense {

/// Folds the given dimensions, which ascend, down to size 1. The result is a new tensor in the
/// compute dtype of `x`. An empty dimension sums to zero, and has no maximum or minimum. A real
/// result can be divided by `divisor`.
DenseTensor reduce(std::string_view op, Fold fold, const DenseTensor& x, IntArrayRef dims,
                   int64_t divisor = 1);

/// The position in the ascending `dims` at which their last group of consecutive dimensions starts.
size_t start_of_last_run(IntArrayRef dims);

}  // namespace lacuna::dense
