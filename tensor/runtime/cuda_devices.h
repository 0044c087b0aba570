#pragma once

#include "lacuna/tensor/runtime/device.h"

namespace lacuna::cuda {

/// Whether Lacuna was built with CUDA, and the machine has a driver and a GPU.
bool is_available();

/// 0 unless CUDA is available.
int device_count();

/// The index that "cuda" stands for on this thread. It follows cudaSetDevice.
int current_device();

/// Makes the host wait for all streams of a device.
void synchronize(Device device = kCUDA);

}  // namespace lacuna::cuda
