#pragma once

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna {

/// The first of `count` entries from `start` whose column is at least `wanted`.
LACUNA_PORTABLE int64_t seek_column(const CsrInput& x, int64_t start, int64_t count,
                                    int64_t wanted) {
  return start + first_where(count, [&](int64_t i) { return x.columns[start + i] >= wanted; });
}

/// Entry `k` of an SDDMM with sparse operands, on any back end. It walks the shorter of the two
/// rows, and searches the longer.
class SparseDot {
 public:
  LACUNA_PORTABLE SparseDot(const SparseSddmmArgs& args, int64_t k) {
    const Row a = row_of(args.a, args.rows[k]);
    const Row b = row_of(args.b, args.columns[k]);
    const bool a_is_shorter = a.end - a.begin <= b.end - b.begin;
    walked_ = a_is_shorter ? a : b;
    searched_ = a_is_shorter ? b : a;
  }

  LACUNA_PORTABLE int64_t steps() const { return walked_.end - walked_.begin; }

  /// The sum over steps first, first + stride, ...
  template <class T>
  LACUNA_PORTABLE LongSum<T> sum(int64_t first = 0, int64_t stride = 1) const {
    const CsrInput& x = *walked_.matrix;
    const CsrInput& y = *searched_.matrix;
    LongSum<T> total = 0;
    const int64_t end = searched_.end;
    for (int64_t p = walked_.begin + first, q = searched_.begin; p < walked_.end && q < end;
         p += stride) {
      q = seek_column(y, q, end - q, x.columns[p]);
      if (q < end && y.columns[q] == x.columns[p])
        total += x.values.as<T>()[p] * y.values.as<T>()[q];
    }
    return total;
  }

 private:
  struct Row {
    const CsrInput* matrix;
    int64_t begin;
    int64_t end;
  };

  LACUNA_PORTABLE static Row row_of(const CsrInput& x, int64_t i) {
    return {&x, x.offsets[i], x.offsets[i + 1]};
  }

  Row walked_;
  Row searched_;
};

}  // namespace lacuna
