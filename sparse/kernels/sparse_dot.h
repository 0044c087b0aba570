#pragma once

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna {

/// The first of `count` entries from `start` whose column is at least `wanted`.
LACUNA_PORTABLE int64_t seek_column(const CsrInput& x, int64_t start, int64_t count,
                                    int64_t wanted) {
  return start + first_where(count, [&](int64_t i) { return x.columns[start + i] >= wanted; });
}

/// Entry `k` of an SDDMM with sparse operands, on any back end. It walks the shorter row and
/// searches the longer.
template <class T>
struct SparseDot {
  SparseSddmmArgs args;

  LACUNA_PORTABLE void operator()(int64_t k) const {
    const int64_t i = args.rows[k];
    const int64_t j = args.columns[k];
    const bool a_is_shorter =
        args.a.offsets[i + 1] - args.a.offsets[i] <= args.b.offsets[j + 1] - args.b.offsets[j];
    args.out.as<T>()[k] = a_is_shorter ? dot(args.a, i, args.b, j) : dot(args.b, j, args.a, i);
  }

 private:
  LACUNA_PORTABLE static T dot(const CsrInput& x, int64_t i, const CsrInput& y, int64_t j) {
    LongSum<T> total = 0;
    const int64_t end = y.offsets[j + 1];
    for (int64_t p = x.offsets[i], q = y.offsets[j]; p < x.offsets[i + 1] && q < end; ++p) {
      q = seek_column(y, q, end - q, x.columns[p]);
      if (q < end && y.columns[q] == x.columns[p])
        total += x.values.as<T>()[p] * y.values.as<T>()[q];
    }
    return static_cast<T>(total);
  }
};

}  // namespace lacuna
