#pragma once

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"

// What cuBLAS and CUB are asked to do, in their own terms.

namespace lacuna::cuda {

/// c[m, n] = a[m, k] × b[k, n] for each of a batch, in column-major order, in Float or Double.
struct BlasProduct {
  struct Matrix {
    const std::byte* data;
    bool transposed;  // whether memory holds its transpose
    int64_t leading;
    int64_t batch_stride;
  };

  Output c;  // contiguous
  Matrix a;
  Matrix b;
  int64_t batch;
  int64_t m;
  int64_t n;
  int64_t k;
};

/// A stable sort of Int or Long values by the low `bits` of Int or Long keys.
struct PairSort {
  Output sorted_keys;
  Output sorted_values;
  Input keys;
  Input values;
  int64_t count;
  int bits;  // at least 1
};

}  // namespace lacuna::cuda
