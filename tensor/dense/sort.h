#pragma once

// Dimensions here are valid and not negative.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// The positions along `dim` of the k largest or smallest elements, best first.
DenseTensor top_k(const DenseTensor& x, int64_t k, int64_t dim, bool largest);

/// The position along `dim`, which stays with size 1, of the kth smallest element.
DenseTensor kth_smallest(const DenseTensor& x, int64_t k, int64_t dim);

/// The positions along `dim` in the order of their elements. It is stable, and NaN is the largest.
DenseTensor sorted_order(const DenseTensor& x, int64_t dim, bool descending);

/// For each wanted value, how many elements of a sorted row are smaller, or also equal. `sorted` is
/// one row, or has a row for each row of `wanted`. They are compared in `dtype`.
DenseTensor search_rows(const DenseTensor& sorted, const DenseTensor& wanted, DType dtype,
                        bool counts_equals);

}  // namespace lacuna::dense
