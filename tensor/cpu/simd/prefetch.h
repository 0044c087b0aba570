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
  const char* start = reinterpret_cast<const char*>(row);
  for (int64_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at);
  // Such rows start anywhere in a cache line, and so may reach into one more.
  if (width > 1 && bytes % 64 != 0) __builtin_prefetch(start + bytes - 1);
}

}  // namespace lacuna::cpu
