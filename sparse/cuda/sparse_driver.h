#pragma once

#include <memory>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/sparse/kernels/plan_cache.h"
#include "lacuna/tensor/cuda/dense_driver.h"

namespace lacuna::cuda {

/// What cuSPARSE is asked to do, with a canonical matrix that has entries, in Float or Double. Each
/// array is aligned to 16 bytes, and dense matrices are row-major.
struct LibraryProduct {
  enum class Routine : uint8_t {
    kSpmv,   // left = matrix × right, of width 1
    kSpmm,   // left = matrix × right
    kSddmm,  // the matrix's values = left × rightᵀ
  };

  Routine routine;
  DType dtype;
  int64_t rows;
  int64_t columns;
  int64_t entries;
  int64_t width;
  const int32_t* row_array;  // each entry's row for kSpmm, else the rows' offsets
  const int32_t* column_array;
  const std::byte* values;
  const std::byte* left;   // [rows, width]
  const std::byte* right;  // [columns, width]
};

class LibraryPlan : public Plan {
 public:
  /// Only `values`, `left` and `right` may differ from the product that was planned.
  virtual void run(const LibraryProduct& product, NativeStream stream) = 0;
};

/// Launches our sparse kernels, and calls cuSPARSE. Every array that it gets is aligned to 16
/// bytes.
class SparseDriver {
 public:
  virtual void launch(const Kernel& kernel, NativeStream stream) = 0;
  virtual std::unique_ptr<LibraryPlan> plan(const LibraryProduct& product, NativeStream stream) = 0;

  /// The pattern of a × b. The host waits for its size.
  virtual ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b,
                                           NativeStream stream) = 0;
  virtual void solve_triangular(const CsrMatrix& matrix, bool upper, Input right, Output out,
                                int64_t width, NativeStream stream) = 0;

 protected:
  ~SparseDriver() = default;
};

/// The toolkit's, or null in a build without CUDA.
SparseDriver* toolkit_sparse_driver();

/// Returns the one in use. There is one whenever an operand is in a device's memory.
inline SparseDriver& sparse_driver() { return *find_driver<SparseDriver, toolkit_sparse_driver>(); }

/// The same for a call that queues work, which a profiler counts.
inline SparseDriver& sparse_call() {
  Traced::count_launch();
  return sparse_driver();
}

}  // namespace lacuna::cuda
