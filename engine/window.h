#pragma once

#include <cstdint>

#include "lacuna/tensor/dense/views.h"

namespace lacuna::engine {

/// Evenly spaced indices along one dimension.
struct Window {
  DenseTensor of(const DenseTensor& x) const { return dense::slice(x, dim, start, length, step); }

  int64_t dim;
  int64_t start;
  int64_t length;
  int64_t step = 1;
};

}  // namespace lacuna::engine
