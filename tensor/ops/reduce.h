#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>
#include <string_view>

#include "lacuna/tensor/dense_tensor.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::dense {

/// Folds the given dimensions, which ascend, down to size 1. The result is a new tensor in the
/// compute dtype of `x`. An empty dimension sums to zero, and has no maximum or minimum.
DenseTensor reduce(std::string_view op, Fold fold, const DenseTensor& x, IntArrayRef dims);

/// Where the last run of adjacent dimensions starts, among some that ascend.
size_t start_of_last_run(IntArrayRef dims);

/// The softmax of a floating tensor along `dim`, or its logarithm.
DenseTensor softmax(const DenseTensor& x, int64_t dim, bool logarithm);

/// The positions along `dim` of the k largest or smallest elements, best first.
DenseTensor top_k(const DenseTensor& x, int64_t k, int64_t dim, bool largest);

/// The positions along `dim` in the order of their elements. It is stable, and NaN is the largest.
DenseTensor sorted_order(const DenseTensor& x, int64_t dim, bool descending);

/// Running sums along `dim`, from its start or from its end, in the compute dtype of `x`.
DenseTensor running_sums(const DenseTensor& x, int64_t dim, bool reversed = false);

}  // namespace lacuna::dense
