#include "lacuna/tensor/runtime/cuda/driver.h"

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cuda {

Driver& driver() {
  Driver* found = find_driver();
  if (!found) {
    fail("cuda",
         "Lacuna was built without CUDA; build it with --@lacuna//:cuda, or --config=cuda in its "
         "own checkout");
  }
  if (found->device_count() == 0) {
    fail("cuda",
         "Lacuna was built with CUDA, but this machine has no NVIDIA driver that is new enough, or "
         "no GPU");
  }
  return *found;
}

}  // namespace lacuna::cuda
