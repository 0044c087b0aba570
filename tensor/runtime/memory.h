#pragma once

#include <cstdint>

#include "lacuna/tensor/runtime/device.h"

namespace lacuna {

struct MemoryStats {
  /// In blocks that tensors and kernels hold now, and the most that they have held.
  int64_t bytes_in_use = 0;
  int64_t peak_bytes_in_use = 0;
  /// In freed blocks that are kept for reuse.
  int64_t bytes_cached = 0;
};

/// For the CPU these count blocks above 64 KiB; smaller ones come from pools of at most 16 MiB for
/// each thread.
MemoryStats memory_stats(Device device = kCPU);

/// Drops the plans that are kept for a device's sparse patterns, gives its cached blocks back to
/// the system, and starts the peak afresh. It waits for a CUDA device.
void empty_cache(Device device = kCPU);

}  // namespace lacuna
