#pragma once

/// \file
/// Statistics and control of the memory caches.

#include <cstdint>

#include "lacuna/tensor/runtime/device.h"

namespace lacuna {

/// How much memory Lacuna holds on a device.
struct MemoryStats {
  /// The bytes that tensors and kernels hold now.
  int64_t bytes_in_use = 0;
  /// The highest value of `bytes_in_use` since the start, or since the last empty_cache().
  int64_t peak_bytes_in_use = 0;
  /// The bytes in freed blocks that are kept for reuse.
  int64_t bytes_cached = 0;
};

/// Returns the memory statistics of a device. On the CPU they count only blocks above 64 KiB;
/// smaller ones come from per-thread pools of at most 16 MiB each.
MemoryStats memory_stats(Device device = kCPU);

/// Returns a device's cached memory to the system. It also drops the plans that are cached for the
/// device's sparse patterns, and resets the peak in memory_stats(). On CUDA it waits for the
/// device.
void empty_cache(Device device = kCPU);

}  // namespace lacuna
