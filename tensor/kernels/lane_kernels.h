#pragma once

// The steps of scanning and sorting along a dimension, each the work of one thread `i`.

#include <type_traits>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/scalar_math.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::fn {

/// Prefix sums along the middle dimension of [outer, length, inner]. Each thread scans one chunk
/// for one outer and inner position.
template <class T>
struct ScanPiece {
  using Total = LongSum<T>;

  T* out;         // if wanted
  Total* totals;  // of each piece, as [outer, pieces, inner], if wanted
  const T* in;
  const Total* carries;  // the running sums of those totals, if there is more than one piece
  int64_t length;
  int64_t inner;
  int64_t run;  // the length of a piece
  bool reversed;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t pieces = ceil_div(length, run);
    const int64_t piece = i / inner % pieces;
    const int64_t step = reversed ? -inner : inner;
    int64_t at = (i / inner / pieces * length + (reversed ? length - 1 : 0)) * inner + i % inner +
                 piece * run * step;
    Total total = carries && piece > 0 ? carries[i - inner] : 0;
    for (int64_t left = smaller(run, length - piece * run); left > 0; --left, at += step) {
      total += in[at];
      if (out) out[at] = static_cast<T>(total);
    }
    if (totals) totals[i] = total;
  }
};

/// A radix key for the high or the low 32 bits of a value, in which NaN is the largest. The key for
/// the high bits also has the value's row number above them, which keeps the rows apart.
template <class T>
struct SortKey {
  int64_t* out;
  const T* values;
  IndexInput order;
  int64_t length;
  bool high_bits;
  bool descending;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t position = order[i];
    const uint64_t rank = descending ? ~rank_of(values[position]) : rank_of(values[position]);
    out[i] = high_bits ? position / length << 32 | static_cast<int64_t>(rank >> 32)
                       : static_cast<int64_t>(rank & UINT32_MAX);
  }

 private:
  LACUNA_PORTABLE static uint64_t rank_of(T value) {
    constexpr uint64_t kSign = uint64_t{1} << 63;
    if constexpr (std::integral<T>) {
      return static_cast<uint64_t>(value) ^ kSign;
    } else {
      using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
      const uint64_t bits = uint64_t{same_bits<Bits>(value + T{0})}
                            << (64 - 8 * sizeof(T));  // -0 is 0
      return is_nan(value) ? UINT64_MAX : bits & kSign ? ~bits : bits | kSign;
    }
  }
};

}  // namespace lacuna::fn
