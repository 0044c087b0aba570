#pragma once

#include <memory>

#include <cusparse.h>

#include "lacuna/sparse/cuda/sparse_driver.h"

namespace lacuna::cuda {

class ToolkitSparseDriver final : public SparseDriver {
 public:
  void launch(const Kernel& kernel, NativeStream stream) override;
  std::unique_ptr<LibraryPlan> plan(const LibraryProduct& product, NativeStream stream) override;
  ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b,
                                   NativeStream stream) override;
  void solve_triangular(const CsrMatrix& matrix, bool upper, Input right, Output out, int64_t width,
                        NativeStream stream) override;
};

/// This thread's handle for the current device, set to a stream.
cusparseHandle_t sparse_handle(NativeStream stream);

}  // namespace lacuna::cuda
