#pragma once

#include <optional>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/types/dtype.h"

namespace lacuna {

/// The dtype and device of a new tensor, and whether it requires a gradient. What is not set is
/// left to the function that makes the tensor. A dtype or a device alone converts to this.
class TensorOptions {
 public:
  TensorOptions() = default;
  TensorOptions(DType dtype) : dtype_(dtype) {}
  TensorOptions(Device device) : device_(device) {}
  TensorOptions(DeviceType type) : device_(type) {}
  TensorOptions(const char* device) : device_(device) {}

  [[nodiscard]] TensorOptions dtype(DType dtype) const {
    TensorOptions changed = *this;
    changed.dtype_ = dtype;
    return changed;
  }

  [[nodiscard]] TensorOptions device(Device device) const {
    TensorOptions changed = *this;
    changed.device_ = device;
    return changed;
  }

  [[nodiscard]] TensorOptions device(DeviceType type, int64_t index) const {
    return device({type, index});
  }

  [[nodiscard]] TensorOptions requires_grad(bool requires_grad) const {
    TensorOptions changed = *this;
    changed.requires_grad_ = requires_grad;
    return changed;
  }

  DType dtype() const { return dtype_or(kFloat); }
  Device device() const { return device_or(default_device()); }
  bool requires_grad() const { return requires_grad_; }

  bool has_device() const { return device_.has_value(); }
  DType dtype_or(DType fallback) const { return dtype_.value_or(fallback); }
  Device device_or(Device fallback) const { return device_.value_or(fallback); }

 private:
  std::optional<DType> dtype_;
  std::optional<Device> device_;
  bool requires_grad_ = false;
};

inline TensorOptions dtype(DType dtype) { return dtype; }
inline TensorOptions device(Device device) { return device; }
inline TensorOptions requires_grad(bool requires_grad = true) {
  return TensorOptions().requires_grad(requires_grad);
}

}  // namespace lacuna
