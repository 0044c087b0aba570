#pragma once

#include "lacuna/tensor/device.h"

namespace lacuna::cuda {

/// Whether Lacuna was built with CUDA, and the machine has a driver and a GPU.
bool is_available();

/// 0 unless CUDA is available.
int device_count();

/// The index that "cuda" stands for on this thread. It follows cudaSetDevice.
int current_device();

/// Makes the host wait for all streams of a device.
void synchronize(Device device = kCUDA);

/// What DeviceGuard does on entering and on leaving its scope.
void set_device(int index);
void restore_device(int index) noexcept;

}  // namespace lacuna::cuda
