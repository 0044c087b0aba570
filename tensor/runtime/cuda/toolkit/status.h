#pragma once

#include <string_view>

#include <cuda_runtime_api.h>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cuda {

/// Throws unless a call succeeded. CUDA may report the failure of earlier work here.
inline void check(std::string_view call, cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the program's own next check would find it again
  fail("cuda", call, " failed: ", cudaGetErrorString(status));
}

}  // namespace lacuna::cuda
