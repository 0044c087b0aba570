#include "lacuna/tensor/runtime/memory.h"

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/runtime/host/block_cache.h"
#include "lacuna/tensor/runtime/internal/drop_plans.h"

namespace lacuna {

MemoryStats memory_stats(Device device) {
  const DeviceGuard guard(resolve(device));
  if (device.is_cuda()) return cuda::driver().pool_stats();
  return device.is_cpu() ? cpu::BlockCache::instance().stats() : MemoryStats();
}

void empty_cache(Device device) {
  const DeviceGuard guard(resolve(device));
  if (const auto drop = drop_plans.load()) drop(resolve(device));
  if (device.is_cuda()) cuda::driver().trim_pool();
  if (device.is_cpu()) cpu::BlockCache::instance().release_idle(/*forget_peak=*/true);
}

}  // namespace lacuna
