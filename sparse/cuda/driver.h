#pragma once

#include <memory>

#include "lacuna/sparse/plan_cache.h"
#include "lacuna/tensor/cuda/driver.h"
#include "lacuna/tensor/ops/indices.h"

namespace lacuna::cuda {

struct SparseKernel;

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

/// A canonical CSR matrix that has entries. Both index arrays have one dtype, and all are aligned.
struct LibraryMatrix {
  int64_t rows;
  int64_t columns;
  int64_t entries;
  Input offsets;
  Input column_array;
  Input values;
};

/// The sparse half of Driver.
class SparseDriver {
 public:
  virtual void launch(const SparseKernel& kernel, int64_t threads, NativeStream stream) = 0;
  virtual std::unique_ptr<LibraryPlan> plan(const LibraryProduct& product, NativeStream stream) = 0;

  /// The pattern of a × b. The host waits for its size.
  virtual dense::Segments multiply_patterns(const LibraryMatrix& a, const LibraryMatrix& b,
                                            NativeStream stream) = 0;
  virtual void solve_triangular(const LibraryMatrix& matrix, bool upper, Input right, Output out,
                                int64_t width, NativeStream stream) = 0;

 protected:
  ~SparseDriver() = default;
};

/// The toolkit's, or null in a build without CUDA.
SparseDriver* toolkit_sparse_driver();

void install_sparse_driver(SparseDriver& driver);
SparseDriver& sparse_driver();

}  // namespace lacuna::cuda
