#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "lacuna/tensor/runtime/host/size_class.h"
#include "lacuna/tensor/runtime/memory.h"

namespace lacuna::cpu {

/// A cache of large blocks from the system, on transparent huge pages, kept for reuse after they
/// are freed.
///
/// Idle blocks are limited to an eighth of the machine's memory. They are also released, least
/// recently requested size first, before a new block would take the total above the peak use so
/// far. If released blocks are then requested again, the cache may exceed that peak by about a
/// quarter.
class BlockCache {
 public:
  static constexpr size_t kLargestBlock = size_t{1} << 47;

  static BlockCache& instance();

  /// Null if the system has no memory for it.
  void* take(SizeClass size);
  void give(void* block, SizeClass size) noexcept;

  MemoryStats stats();
  void release_idle(bool forget_peak);

 private:
  struct Shelf {
    FreeList blocks;
    size_t block_bytes = 0;
    uint64_t last_wanted = 0;
    size_t given_back = 0;  // blocks that have not been asked for again
  };

  BlockCache();
  void shrink_idle_to(size_t bytes) noexcept;

  std::mutex mutex_;
  std::array<Shelf, SizeClass(kLargestBlock).index + 1> shelves_;
  uint64_t clock_ = 0;
  size_t idle_limit_;
  size_t idle_ = 0;
  size_t in_use_ = 0;
  size_t most_in_use_ = 0;
  size_t missed_ = 0;  // the bytes asked for again after they were given back, since the last peak
};

}  // namespace lacuna::cpu
