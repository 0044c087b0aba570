#pragma once

#include <memory>

#include "lacuna/sparse/cuda/driver.h"

namespace lacuna::simulator {

/// cuSPARSE as plain loops, which check what the real one asks of its arguments.
class SparseLibrary final : public cuda::SparseDriver {
 public:
  void launch(const cuda::SparseKernel& kernel, int64_t threads, NativeStream stream) override;
  std::unique_ptr<cuda::LibraryPlan> plan(const cuda::LibraryProduct& product,
                                          NativeStream stream) override;
  dense::Segments multiply_patterns(const cuda::LibraryMatrix& a, const cuda::LibraryMatrix& b,
                                    NativeStream stream) override;
  void solve_triangular(const cuda::LibraryMatrix& matrix, bool upper, Input right, Output out,
                        int64_t width, NativeStream stream) override;
};

}  // namespace lacuna::simulator
