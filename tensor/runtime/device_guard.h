#pragma once

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Makes a device the current one of its type, on this thread, until the end of the scope.
/// It does nothing for the CPU, or for a device without an index.
class DeviceGuard : Scoped {
 public:
  explicit DeviceGuard(Device device) : type_(device.type()) {
    if (device.has_index()) set_index(device.index());
  }

  template <class Tensor>
    requires requires(const Tensor& tensor) {
      { tensor.device() } -> std::same_as<Device>;
    }
  explicit DeviceGuard(const Tensor& tensor) : DeviceGuard(tensor.device()) {}

  ~DeviceGuard() {
    if (original_ >= 0) restore();
  }

  /// Moves on to another device of the same type. The first one is still the one restored.
  void set_index(int64_t index);

 private:
  void restore() const noexcept;

  DeviceType type_;
  int original_ = -1;
};

/// Makes a device the one on which tensors made without a device are put, on this thread, until the
/// end of the scope.
class DefaultDeviceGuard {
 public:
  explicit DefaultDeviceGuard(Device device);

 private:
  ScopedValue<Device> default_;
};

/// Where tensors made without a device are put: the CPU, unless a DefaultDeviceGuard says
/// otherwise.
Device default_device();

/// The device that `device` means now: one of a type with indices gets the current index.
/// An error if it does not exist.
Device resolve(Device device);

}  // namespace lacuna
