#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "tests/simulator/grid.h"

namespace lacuna::simulator {

void Runtime::launch(const cuda::Kernel& kernel, NativeStream stream) {
  enqueue_grid<cuda::DenseKernels>(kernel, stream);
}

}  // namespace lacuna::simulator
