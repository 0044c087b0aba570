#include "lacuna/tensor/runtime/device_guard.h"

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda_devices.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna {
namespace {

constinit thread_local Device thread_default_device;

}  // namespace

void DeviceGuard::set_index(int64_t index) {
  if (type_ != kCUDA) return;
  const int chosen = resolve({type_, index}).index();
  const int current = cuda::current_device();
  cuda::set_device(chosen);
  if (original_ < 0) original_ = current;
}

void DeviceGuard::restore() const noexcept { cuda::restore_device(original_); }

DefaultDeviceGuard::DefaultDeviceGuard(Device device) : default_(thread_default_device, device) {}

Device default_device() { return thread_default_device; }

Device resolve(Device device) {
  if (!device.is_cuda()) return device;
  if (!device.has_index()) return {kCUDA, cuda::current_device()};
  if (device.index() >= cuda::device_count()) {
    cuda::driver();  // says why, if there are none at all
    fail("Device", device, " does not exist; the last is cuda:", cuda::device_count() - 1);
  }
  return device;
}

}  // namespace lacuna
