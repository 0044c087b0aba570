#include "lacuna/sparse/cuda/kernels/kernel.h"
#include "tests/simulator/grid.h"
#include "tests/simulator/sparse_library.h"

namespace lacuna::simulator {

void SparseLibrary::launch(const cuda::Kernel& kernel, NativeStream stream) {
  enqueue_grid<cuda::SparseKernels>(kernel, stream);
}

}  // namespace lacuna::simulator
