#pragma once

#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/backend.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

Backend& backend_for(DeviceType type);

inline void check_same_device(std::string_view op, Device a, Device b) {
  if (a != b) fail(op, "the operands are on different devices, ", a, " and ", b);
}

/// Prepares a kernel launch: it makes the tensors' device current, and hands out pointers to their
/// memory.
class Launch {
 public:
  Launch(std::string_view op, Device device)
      : op_(op),
        traced_(op),
        device_(device),
        guard_(device),
        backend_(backend_for(device.type())) {
    Traced::include(device);
  }

  Backend* operator->() const { return &backend_; }
  std::string_view op() const { return op_; }
  Device device() const { return device_; }

  /// An undefined tensor gives no data: as indices, that is 0, 1, 2, ...
  Input read(const DenseTensor& tensor) const {
    return tensor.defined() ? use(tensor, Access::kRead) : Input{nullptr, kLong};
  }

  Output write(const DenseTensor& tensor) const { return use(tensor, Access::kWrite); }

 private:
  Output use(const DenseTensor& tensor, Access access) const {
    check_same_device(op_, device_, tensor.device());
    std::byte* data = tensor.data();  // first, since it may queue deferred work
    if (device_.is_cuda()) tensor.storage()->use(access);
    return {data, tensor.dtype()};
  }

  std::string_view op_;
  Traced traced_;
  Device device_;
  DeviceGuard guard_;
  Backend& backend_;
};

}  // namespace lacuna
