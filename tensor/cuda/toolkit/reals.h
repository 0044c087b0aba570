#pragma once

#include <library_types.h>

#include "lacuna/tensor/types/dtype.h"

namespace lacuna::cuda {

/// A floating dtype as NVIDIA's libraries name it, with the 0 and 1 for their alpha and beta.
struct Reals {
  explicit Reals(DType dtype)
      : type(dtype == kDouble  ? CUDA_R_64F
             : dtype == kFloat ? CUDA_R_32F
             : dtype == kHalf  ? CUDA_R_16F
                               : CUDA_R_16BF),
        zero(factor<0>(dtype)),
        one(factor<1>(dtype)) {}

  cudaDataType type;
  const void* zero;
  const void* one;

 private:
  template <int kValue>
  static const void* factor(DType dtype) {
    return visit_floating_dtype(dtype, []<class T>(T) -> const void* {
      static constexpr T kFactor = kValue;
      return &kFactor;
    });
  }
};

}  // namespace lacuna::cuda
