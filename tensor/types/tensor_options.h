#pragma once

/// \file
/// The options with which tensors are made.

#include <optional>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/types/dtype.h"

namespace lacuna {

/// The dtype and device of a new tensor, and whether it requires a gradient. The function that
/// makes the tensor chooses whatever is not set. A dtype or a device converts to this implicitly.
class TensorOptions {
 public:
  /// Makes options in which nothing is set.
  TensorOptions() = default;
  /// Sets only the dtype.
  TensorOptions(DType dtype) : dtype_(dtype) {}
  /// Sets only the device.
  TensorOptions(Device device) : device_(device) {}
  /// Sets only the device, by its type.
  TensorOptions(DeviceType type) : device_(type) {}
  /// Sets only the device, by its name.
  TensorOptions(const char* device) : device_(device) {}

  /// Returns a copy of these options with the given dtype.
  [[nodiscard]] TensorOptions dtype(DType dtype) const {
    TensorOptions changed = *this;
    changed.dtype_ = dtype;
    return changed;
  }

  /// Returns a copy of these options with the given device.
  [[nodiscard]] TensorOptions device(Device device) const {
    TensorOptions changed = *this;
    changed.device_ = device;
    return changed;
  }

  /// Returns a copy of these options with the device of the given type and index.
  [[nodiscard]] TensorOptions device(DeviceType type, int64_t index) const {
    return device({type, index});
  }

  /// Returns a copy of these options that says whether the tensor requires a gradient.
  [[nodiscard]] TensorOptions requires_grad(bool requires_grad) const {
    TensorOptions changed = *this;
    changed.requires_grad_ = requires_grad;
    return changed;
  }

  /// Returns the dtype, or kFloat if none is set.
  DType dtype() const { return dtype_or(kFloat); }
  /// Returns the device, or default_device() if none is set.
  Device device() const { return device_or(default_device()); }
  /// Whether the tensor is to require a gradient.
  bool requires_grad() const { return requires_grad_; }

  /// Whether a device is set.
  bool has_device() const { return device_.has_value(); }
  /// Returns the dtype, or `fallback` if none is set.
  DType dtype_or(DType fallback) const { return dtype_.value_or(fallback); }
  /// Returns the device, or `fallback` if none is set.
  Device device_or(Device fallback) const { return device_.value_or(fallback); }

 private:
  std::optional<DType> dtype_;
  std::optional<Device> device_;
  bool requires_grad_ = false;
};

/// Starts a chain of options with a dtype, as in `dtype(kDouble).requires_grad(true)`.
inline TensorOptions dtype(DType dtype) { return dtype; }
/// Starts a chain of options with a device.
inline TensorOptions device(Device device) { return device; }
/// Starts a chain of options with whether the tensor requires a gradient.
inline TensorOptions requires_grad(bool requires_grad = true) {
  return TensorOptions().requires_grad(requires_grad);
}

}  // namespace lacuna
