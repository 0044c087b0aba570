#pragma once

#include "lacuna/tensor/cuda/dense_driver.h"

namespace lacuna::cuda {

/// Real kernel launches, cuBLAS and CUB.
class ToolkitDenseDriver final : public DenseDriver {
 public:
  void launch(const Kernel& kernel, NativeStream stream) override;
  void gemm(const BlasProduct& product, NativeStream stream) override;
  void sort_pairs(const PairSort& sort, NativeStream stream) override;
  void inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) override;
  void list_flagged(const bool* flags, int64_t count, Output out, NativeStream stream) override;
};

}  // namespace lacuna::cuda
