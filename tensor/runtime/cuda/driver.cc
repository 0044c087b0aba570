#include "lacuna/tensor/runtime/cuda/driver.h"

#include "lacuna/tensor/runtime/device_guard.h"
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
         "no GPU; CUDA says: ",
         found->why_no_device());
  }
  return *found;
}

void drain(Stream stream) noexcept try {
  const DeviceGuard guard(stream.device());
  driver().synchronize(stream.native_handle());
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has failed or shut down
}

}  // namespace lacuna::cuda
