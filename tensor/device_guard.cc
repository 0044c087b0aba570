#include "lacuna/tensor/device_guard.h"

#include "lacuna/tensor/backend.h"
#include "lacuna/tensor/error.h"

namespace lacuna {
namespace {

constinit thread_local Device thread_default_device;

}  // namespace

void DeviceGuard::set_index(int64_t index) {
  if (type_ != kCUDA) return;
  const Device device = resolve({type_, index});
  Backend& backend = backend_for(type_);
  const int current = backend.current_device();
  if (current != device.index()) backend.set_device(device.index());
  if (original_ < 0) original_ = current;
}

void DeviceGuard::restore() const noexcept { backend_for(type_).restore_device(original_); }

DefaultDeviceGuard::DefaultDeviceGuard(Device device) : default_(thread_default_device, device) {}

Device default_device() { return thread_default_device; }

Device resolve(Device device) {
  if (!device.is_cuda()) return device;
  Backend& backend = backend_for(device.type());
  if (!device.has_index()) return {device.type(), backend.current_device()};
  const int count = backend.device_count();
  if (device.index() >= count) fail("Device", device, " does not exist; there are ", count);
  return device;
}

}  // namespace lacuna
