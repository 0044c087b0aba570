#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {

/// Evenly spaced indices along one dimension.
struct Window {
  /// Python's `start:end:step` in a dimension of some size.
  static Window of_slice(std::string_view op, int64_t dim, int64_t size,
                         std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) {
    if (step <= 0) fail(op, "the step must be positive, not ", step);
    const auto clamped = [&](int64_t i) {
      return std::clamp<int64_t>(i < 0 ? i + size : i, 0, size);
    };
    const int64_t first = clamped(start.value_or(0));
    const int64_t span = clamped(end.value_or(size)) - first;
    return {dim, first, span > 0 ? (span - 1) / step + 1 : 0, step};
  }

  DenseTensor of(const DenseTensor& x) const { return dense::slice(x, dim, start, length, step); }

  int64_t dim;
  int64_t start;
  int64_t length;
  int64_t step = 1;
};

}  // namespace lacuna::engine
