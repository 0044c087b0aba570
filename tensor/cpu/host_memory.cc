#include "lacuna/tensor/cpu/host_memory.h"

#include <cstdlib>

#include "lacuna/tensor/cpu/block_cache.h"
#include "lacuna/tensor/error.h"

namespace lacuna::cpu {
namespace {

constexpr size_t kPoolBytes = size_t{16} << 20;

void drain_pool() {
  for (FreeList& list : small_pool.lists) {
    while (!list.empty()) std::free(list.pop());
  }
}

struct PoolCloser {
  ~PoolCloser() {
    drain_pool();
    small_pool.room = 0;
    small_pool.closed = true;
  }
};

// Starting afresh when full lets the pool follow the sizes that are in use now.
void reopen_pool() {
  if (small_pool.closed) return;
  static thread_local const PoolCloser closer;
  drain_pool();
  small_pool.room = kPoolBytes;
}

}  // namespace

void* allocate_outside_pool(size_t bytes) {
  void* block = nullptr;
  if (bytes <= BlockCache::kLargestBlock) {
    if (!kCaching) {
      if (posix_memalign(&block, kCacheLine, bytes) != 0) block = nullptr;
    } else if (bytes <= SmallPool::kLargestBlock) {
      block = std::aligned_alloc(kCacheLine, SizeClass(bytes).bytes);
    } else {
      block = BlockCache::instance().take(SizeClass(bytes));
    }
  }
  if (!block) fail("allocate", "out of memory on cpu: ", bytes, " bytes were asked for");
  return block;
}

void deallocate_outside_pool(void* block, size_t bytes) noexcept {
  if (kCaching && bytes > SmallPool::kLargestBlock)
    return BlockCache::instance().give(block, SizeClass(bytes));
  std::free(block);
  if (kCaching) reopen_pool();
}

}  // namespace lacuna::cpu
