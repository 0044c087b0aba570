#pragma once

// How an operation along any dimension reaches a kernel that works along contiguous rows.

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {

/// Returns `x` with `dim` swapped to the end, contiguous and in its compute dtype.
inline DenseTensor as_rows(const DenseTensor& x, int64_t dim) {
  return contiguous(transpose(x, dim, -1), compute_dtype(x.dtype()));
}

inline int64_t row_length(const DenseTensor& rows) {
  return rows.dim() > 0 ? rows.sizes().back() : 1;
}

}  // namespace lacuna::dense
