#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda_devices.h"

namespace lacuna::cuda {

/// This thread's handle of a library, for the current device. Destroying one would synchronise, so
/// a thread that ends leaves its handles to later threads.
template <class Handle, Handle (*kCreate)()>
class ThreadHandles {
 public:
  static Handle current() {
    static thread_local ThreadHandles handles;
    const int device = current_device();
    Handle& handle = handles.by_device_.at(device);
    if (!handle) handle = take_spare(device);
    if (!handle) handle = kCreate();
    return handle;
  }

  ~ThreadHandles() {
    const std::scoped_lock lock(spares().mutex);
    for (int device = 0; device < kMostDevices; ++device) {
      if (by_device_[device]) spares().by_device[device].push_back(by_device_[device]);
    }
  }

 private:
  struct Spares {
    std::mutex mutex;
    std::array<std::vector<Handle>, kMostDevices> by_device;
  };

  static Spares& spares() {
    static auto* const spares = new Spares;
    return *spares;
  }

  static Handle take_spare(int device) {
    const std::scoped_lock lock(spares().mutex);
    std::vector<Handle>& spare = spares().by_device.at(device);
    if (spare.empty()) return nullptr;
    Handle handle = spare.back();
    spare.pop_back();
    return handle;
  }

  std::array<Handle, kMostDevices> by_device_ = {};
};

}  // namespace lacuna::cuda
