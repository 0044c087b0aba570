#pragma once

#include <bit>
#include <cstdint>

#include "lacuna/tensor/support/portable.h"

namespace lacuna {

LACUNA_PORTABLE constexpr int64_t ceil_div(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

LACUNA_PORTABLE constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
LACUNA_PORTABLE constexpr int64_t larger(int64_t a, int64_t b) { return a < b ? b : a; }

/// The exponent of the smallest power of two that is at least `count`.
constexpr int bits_for(int64_t count) {
  return std::bit_width(static_cast<uint64_t>(larger(count, 1) - 1));
}

/// The first i in [0, count) for which `reached(i)` holds, or `count`. Once it holds it must stay
/// so.
template <class Predicate>
LACUNA_PORTABLE int64_t first_where(int64_t count, const Predicate& reached) {
  int64_t first = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    const bool left = reached(first + half);
    first = left ? first : first + half + 1;
    count = left ? half : count - half - 1;
  }
  return first;
}

}  // namespace lacuna
