#pragma once

// The steps of scanning, sorting and searching along a dimension, each the work of one thread `i`.

#include <type_traits>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/scalar_math.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::fn {

/// The recurrence total = factor × total + term, along the middle dimension of [outer, length,
/// inner]. Without factors it gives prefix sums, and without terms prefix products. Each thread
/// scans one piece for one outer and inner position.
template <class T>
struct ScanPiece {
  using Total = LongSum<T>;

  const T* terms;
  const T* factors;
  int64_t length;
  int64_t inner;
  int64_t run;  // the length of a piece
  bool reversed;

  // Each of these is null unless it is wanted.
  T* out = nullptr;
  Total* totals = nullptr;         // of each piece alone, as [outer, pieces, inner]
  Total* products = nullptr;       // of each piece's factors
  const Total* carries = nullptr;  // the scan of those totals

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t pieces = ceil_div(length, run);
    const int64_t piece = i / inner % pieces;
    const int64_t step = reversed ? -inner : inner;
    int64_t at = (i / inner / pieces * length + (reversed ? length - 1 : 0)) * inner + i % inner +
                 piece * run * step;
    Total total = carries && piece > 0 ? carries[i - inner] : terms ? 0 : 1;
    Total product = 1;
    for (int64_t left = smaller(run, length - piece * run); left > 0; --left, at += step) {
      if (factors) {
        total = terms && total == 0 ? 0 : total * factors[at];  // zero cancels an infinite factor
        product *= factors[at];
      }
      if (terms) total += terms[at];
      if (out) out[at] = static_cast<T>(total);
    }
    if (totals) totals[i] = total;
    if (products) products[i] = product;
  }
};

/// Binary search: how many elements of a sorted row come before each wanted value. NaN is the
/// largest.
template <class T>
struct SearchRow {
  int64_t* out;
  const T* sorted;
  int64_t length;
  const T* wanted;
  int64_t wanted_in_row;
  bool counts_equals;

  // Several searches advance together, so that their cache misses overlap.
  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    constexpr int64_t kTogether = 8;
    for (int64_t first = begin, count = 0; first < end; first += count) {
      const int64_t row = first / wanted_in_row;
      const T* elements = sorted + row * length;
      count = smaller(kTogether, smaller(end, (row + 1) * wanted_in_row) - first);
      int64_t at[kTogether] = {};
      for (int64_t left = length; left > 0; left /= 2) {
        for (int64_t k = 0; k < count; ++k)
          at[k] += precedes(elements[at[k] + left / 2], wanted[first + k]) * (left - left / 2);
      }
      for (int64_t k = 0; k < count; ++k) out[first + k] = at[k];
    }
  }

 private:
  LACUNA_PORTABLE bool precedes(T element, T value) const {
    return is_nan(value) | (counts_equals ? element <= value : element < value);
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
