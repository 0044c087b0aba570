#include "lacuna/sparse/cuda/kernels.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/toolkit/grid.cuh"

namespace lacuna::cuda {

void ToolkitSparseDriver::launch(const SparseKernel& kernel, int64_t threads, NativeStream stream) {
  launch_grid(kernel.body, threads, stream);
}

}  // namespace lacuna::cuda
