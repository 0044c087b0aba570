#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/toolkit/grid.cuh"
#include "lacuna/tensor/cuda/toolkit/toolkit_driver.h"

namespace lacuna::cuda {

void ToolkitDenseDriver::launch(const Kernel& kernel, NativeStream stream) {
  launch_grid<DenseKernels>(kernel, stream);
}

}  // namespace lacuna::cuda
