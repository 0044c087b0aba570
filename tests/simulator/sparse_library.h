#pragma once

#include <memory>

#include "lacuna/sparse/cuda/sparse_driver.h"

namespace lacuna::simulator {

/// cuSPARSE as plain loops, which check what the real one asks of its arguments.
class SparseLibrary final : public cuda::SparseDriver {
 public:
  void launch(const cuda::Kernel& kernel, NativeStream stream) override;
  std::unique_ptr<cuda::LibraryPlan> plan(const cuda::LibraryProduct& product,
                                          NativeStream stream) override;
  ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b,
                                   NativeStream stream) override;
  void solve_triangular(const CsrMatrix& matrix, bool upper, Input right, Output out, int64_t width,
                        NativeStream stream) override;
};

}  // namespace lacuna::simulator
