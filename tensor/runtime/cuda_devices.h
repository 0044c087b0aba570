#pragma once

/// \file
/// Queries about the CUDA devices of this machine.

#include "lacuna/tensor/runtime/device.h"

namespace lacuna::cuda {

/// Whether Lacuna was built with CUDA, and the machine has a driver and a GPU.
bool is_available();

/// Returns the number of CUDA devices, which is 0 if CUDA is not available.
int device_count();

/// Returns the index of the device that "cuda" means on this thread. It follows cudaSetDevice.
int current_device();

/// Blocks the host until all streams of a device have finished their work.
void synchronize(Device device = kCUDA);

}  // namespace lacuna::cuda
