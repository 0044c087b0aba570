#pragma once

#include <variant>

#include <cuda_runtime.h>

#include "lacuna/tensor/runtime/cuda/toolkit/status.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

inline constexpr int kBlockThreads = 256;

template <class Body>
__global__ void __launch_bounds__(kBlockThreads)
    run_body(const __grid_constant__ Body body, int64_t threads) {
  const int64_t thread = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (thread < threads) body(thread);
}

/// Starts a grid of at least one thread for whichever body a variant holds.
template <class... Bodies>
void launch_grid(const std::variant<Bodies...>& body, int64_t threads, cudaStream_t stream) {
  const int64_t blocks = ceil_div(threads, kBlockThreads);
  if (blocks > INT32_MAX) fail("cuda", "a kernel cannot have ", threads, " threads");
  cudaLaunchConfig_t grid = {};
  grid.gridDim = dim3(static_cast<unsigned int>(blocks));
  grid.blockDim = dim3(kBlockThreads);
  grid.stream = stream;
  std::visit(
      [&]<class Body>(const Body& chosen) {
        check("cudaLaunchKernelEx", cudaLaunchKernelEx(&grid, run_body<Body>, chosen, threads));
      },
      body);
}

}  // namespace lacuna::cuda
