#pragma once

#include <cstdint>

#include "lacuna/tensor/kernels/scalar_math.h"

namespace lacuna::fn {

/// Whether `a` is larger than `b`, or with `!largest` smaller. NaN is the largest value.
template <class T>
LACUNA_PORTABLE bool beats(T a, T b, bool largest) {
  const auto above = [](T x, T y) { return x > y || (is_nan(x) && !is_nan(y)); };
  return largest ? above(a, b) : above(b, a);
}

/// Keeps the positions of the k best values of a row. Of equal values
/// the earlier is the better. Until `finish` they form a heap with the worst on top.
template <class T>
class Ranking {
 public:
  /// Starts with the first k values.
  LACUNA_PORTABLE Ranking(const T* row, int64_t* best, int64_t k, bool largest)
      : row_(row), best_(best), k_(k), largest_(largest) {
    for (int64_t i = 0; i < k; ++i) best[i] = i;
    for (int64_t i = k / 2; i-- > 0;) sink(i, best[i], k);
  }

  /// Whether a value that comes after all those offered so far would be kept.
  LACUNA_PORTABLE bool admits(T value) const { return beats(value, row_[best_[0]]); }

  LACUNA_PORTABLE void offer(int64_t position) {
    if (admits(row_[position])) sink(0, position, k_);
  }

  /// Puts the positions in order, best first.
  LACUNA_PORTABLE void finish() {
    for (int64_t size = k_ - 1; size > 0; --size) {
      const int64_t last = best_[size];
      best_[size] = best_[0];
      sink(0, last, size);
    }
  }

 private:
  LACUNA_PORTABLE bool beats(T a, T b) const { return fn::beats(a, b, largest_); }

  LACUNA_PORTABLE bool worse(int64_t a, int64_t b) const {
    return beats(row_[b], row_[a]) || (a > b && !beats(row_[a], row_[b]));
  }

  LACUNA_PORTABLE void sink(int64_t slot, int64_t position, int64_t size) {
    for (int64_t child = 2 * slot + 1; child < size; child = 2 * slot + 1) {
      if (child + 1 < size && worse(best_[child + 1], best_[child])) ++child;
      if (!worse(best_[child], position)) break;
      best_[slot] = best_[child];
      slot = child;
    }
    best_[slot] = position;
  }

  const T* row_;
  int64_t* best_;
  int64_t k_;
  bool largest_;
};

}  // namespace lacuna::fn
