#pragma once

#include <cstring>

#include <cuda_runtime.h>

#include "lacuna/tensor/cuda/dense_driver.h"
#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/runtime/cuda/toolkit/status.h"

namespace lacuna::cuda {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
/// The Thread of kernels/team.h, on a GPU.
struct GpuThread {
  static constexpr uint32_t kAllLanes = UINT32_MAX;

  LACUNA_DEVICE int rank() const { return static_cast<int>(threadIdx.x); }
  LACUNA_DEVICE int64_t block() const { return blockIdx.x; }
  LACUNA_DEVICE int64_t blocks() const { return gridDim.x; }

  template <class V>
  LACUNA_DEVICE V shuffle(V value, int lane) const {
    constexpr size_t kWordBytes = sizeof(uint32_t);
    uint32_t words[sizeof(V) / kWordBytes];
    static_assert(sizeof words == sizeof value);
    memcpy(words, &value, sizeof value);
    LACUNA_UNROLL
    for (uint32_t& word : words) word = __shfl_sync(kAllLanes, word, lane);
    memcpy(&value, words, sizeof value);
    return value;
  }

  LACUNA_DEVICE uint32_t ballot(bool holds) const { return __ballot_sync(kAllLanes, holds); }
  LACUNA_DEVICE void barrier() const { __syncthreads(); }

  template <class S>
  LACUNA_DEVICE S& shared() const {
    __shared__ S memory;
    return memory;
  }

  LACUNA_DEVICE uint32_t take_ticket(uint32_t* counter, uint32_t last) const {
    __threadfence();
    const uint32_t ticket = atomicInc(counter, last);
    __threadfence();
    return ticket;
  }

  LACUNA_DEVICE uint32_t swap_in(uint32_t* word, uint32_t value) const {
    return atomicExch(word, value);
  }
};
// NOLINTEND(readability-convert-member-functions-to-static)

template <class Body>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks<Body>)
    run_body(const __grid_constant__ Body body, int64_t threads) {
  if constexpr (IndependentThreads<Body>) {
    const int64_t thread = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
    if (thread < threads) body(thread);
  } else {
    body.run(GpuThread());
  }
}

/// Starts a grid for one of a TypeList of kernels.
template <class Kernels>
void launch_grid(const Kernel& kernel, cudaStream_t stream) {
  const int64_t blocks = ceil_div(kernel.threads, kBlockThreads);
  if (blocks > INT32_MAX) fail("cuda", "a kernel cannot have ", kernel.threads, " threads");
  cudaLaunchConfig_t grid = {};
  grid.gridDim = dim3(static_cast<unsigned int>(blocks));
  grid.blockDim = dim3(kBlockThreads);
  grid.stream = stream;
  Kernels::visit_object(kernel.index, kernel.body, [&]<class Body>(const Body& body) {
    check("cudaLaunchKernelEx", cudaLaunchKernelEx(&grid, run_body<Body>, body, kernel.threads));
  });
}

}  // namespace lacuna::cuda
