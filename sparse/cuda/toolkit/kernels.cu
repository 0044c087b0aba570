#include "lacuna/sparse/cuda/kernels/kernel.h"
#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/cuda/toolkit/grid.cuh"

namespace lacuna::cuda {

void ToolkitSparseDriver::launch(const Kernel& kernel, NativeStream stream) {
  launch_grid<SparseKernels>(kernel, stream);
}

}  // namespace lacuna::cuda
