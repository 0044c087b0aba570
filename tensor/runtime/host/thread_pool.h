#pragma once

#include <cstdint>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {

/// About the number of simple element operations that are worth handing to another thread.
inline constexpr int64_t kChunkWork = int64_t{1} << 15;

/// Whether this thread leaves the pool to others, as one that works in the background should.
inline constinit thread_local bool works_alone = false;

using ChunkFunction = void (*)(const void* context, int64_t chunk);

/// Runs chunks 0 to `count - 1` and returns when all are done, rethrowing the first exception.
/// The caller claims chunks too, so it never waits for a worker that has not started. While the
/// pool serves one caller, any other runs its chunks alone.
void run_chunks(uint32_t count, ChunkFunction function, const void* context);

/// Calls `body(begin, end)` over [0, size), in ranges of `grain`, on the pool's threads.
/// The ranges never depend on the number of threads.
template <class Body>
void parallel_for(int64_t size, int64_t grain, const Body& body) {
  if (size <= grain) {
    body(int64_t{0}, size);
    return;
  }
  grain = larger(grain, ceil_div(size, UINT32_MAX));
  const auto run = [&](int64_t chunk) { body(chunk * grain, smaller(size, (chunk + 1) * grain)); };
  run_chunks(
      static_cast<uint32_t>(ceil_div(size, grain)),
      [](const void* context, int64_t chunk) { (*static_cast<decltype(&run)>(context))(chunk); },
      &run);
}

/// The grain for items that each cost `work` element operations.
inline int64_t grain_for(int64_t work) { return larger(1, kChunkWork / larger(work, 1)); }

/// Calls `body(i)` for each i in [0, size), where one call costs `work` element operations.
template <class Body>
void parallel_each(int64_t size, int64_t work, const Body& body) {
  parallel_for(size, size > 1 ? grain_for(work) : 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

}  // namespace lacuna::cpu
