#include "lacuna/tensor/runtime/cuda_devices.h"

#include <algorithm>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna::cuda {
namespace {

// Switching back to a device that was never used would create its CUDA context, so that switch is
// deferred. While CUDA's current device is still `while_on`, Lacuna reports `owed` as current.
struct OwedDevice {
  int owed = -1;
  int while_on = -1;
};
constinit thread_local OwedDevice debt;

}  // namespace

bool is_available() { return device_count() > 0; }

int device_count() {
  Driver* found = find_driver();
  return found ? std::min(found->device_count(), kMostDevices) : 0;
}

int current_device() {
  const int actual = driver().current_device();
  return actual == debt.while_on ? debt.owed : actual;
}

void synchronize(Device device) {
  if (!device.is_cuda()) return;
  const DeviceGuard guard(resolve(device));
  Traced::count_wait();
  driver().synchronize_device();
  raise_reported_fault();
}

void set_device(int index) {
  if (driver().current_device() != index) driver().set_device(index);
  debt = {};
}

void restore_device(int index) noexcept try {
  const int actual = driver().current_device();
  if (actual == index || driver().has_context(index)) return set_device(index);
  debt = {.owed = index, .while_on = actual};
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call reports it
}

}  // namespace lacuna::cuda
