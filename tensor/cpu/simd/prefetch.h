#pragma once

#include <cstdint>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {

/// How many entries ahead a loop over gathered rows prefetches.
inline constexpr int64_t kPrefetchDistance = 32;

/// Prefetches the start of a row; the hardware prefetcher follows a longer one by itself.
template <class T>
LACUNA_PORTABLE void prefetch_row(const T* row, int64_t width) {
  const int64_t bytes = smaller(width * int64_t{sizeof(T)}, 512);
  for (int64_t at = 0; at < bytes; at += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(row) + at);
  }
}

}  // namespace lacuna::cpu
