#pragma once

/// \file
/// The current device and the default device of a thread.

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Makes a device the current one of its type, on this thread, until the end of the scope.
/// It does nothing for the CPU, or for a device without an index.
class DeviceGuard : Scoped {
 public:
  /// Makes `device` current.
  explicit DeviceGuard(Device device) : type_(device.type()) {
    if (device.has_index()) set_index(device.index());
  }

  /// Makes a tensor's device current.
  template <class Tensor>
    requires requires(const Tensor& tensor) {
      { tensor.device() } -> std::same_as<Device>;
    }
  explicit DeviceGuard(const Tensor& tensor) : DeviceGuard(tensor.device()) {}

  /// Restores the device that was current before.
  ~DeviceGuard() {
    if (original_ >= 0) restore();
  }

  /// Switches to another device of the same type. The destructor still restores the device that was
  /// current before the guard.
  void set_index(int64_t index);

 private:
  void restore() const noexcept;

  DeviceType type_;
  int original_ = -1;
};

/// Sets the default device of this thread until the end of the scope. New tensors go there unless
/// their options name a device.
class DefaultDeviceGuard {
 public:
  /// Makes `device` the default.
  explicit DefaultDeviceGuard(Device device);

 private:
  ScopedValue<Device> default_;
};

/// Returns the device of new tensors whose options name none. It is the CPU unless a
/// DefaultDeviceGuard has changed it.
Device default_device();

/// Returns the device that `device` means now, so that "cuda" gets the current index. Throws if the
/// device does not exist.
Device resolve(Device device);

}  // namespace lacuna
