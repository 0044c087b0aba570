#pragma once

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::cuda {

/// A kernel to launch: its place in a TypeList, and an object of that type.
struct Kernel {
  int index;
  const void* body;
  int64_t threads;
};

/// c[m, n] = a[m, k] × b[k, n] for each of a batch, in column-major order. Half operands are
/// summed in float, and `c` has their dtype or Float.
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
  DType operands;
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

/// Launches our dense kernels, and calls cuBLAS and CUB. As with Driver, tests can replace it.
class DenseDriver {
 public:
  virtual void launch(const Kernel& kernel, NativeStream stream) = 0;
  virtual void gemm(const BlasProduct& product, NativeStream stream) = 0;
  virtual void sort_pairs(const PairSort& sort, NativeStream stream) = 0;
  virtual void inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) = 0;
  /// Writes the positions of the true flags, ascending.
  virtual void list_flagged(const bool* flags, int64_t count, Output out, NativeStream stream) = 0;

 protected:
  ~DenseDriver() = default;
};

/// Returns the toolkit's, or null in a build without CUDA.
DenseDriver* toolkit_dense_driver();

/// Returns the one in use, for one call, which a profiler counts. There is one whenever an operand
/// is in a device's memory.
inline DenseDriver& dense_call() {
  Traced::count_launch();
  return *find_driver<DenseDriver, toolkit_dense_driver>();
}

}  // namespace lacuna::cuda
