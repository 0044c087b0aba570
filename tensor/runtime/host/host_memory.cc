#include "lacuna/tensor/runtime/host/host_memory.h"

#include <pthread.h>

#include <cstdlib>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/block_cache.h"

namespace lacuna::cpu {
namespace {

constexpr size_t kPoolBytes = size_t{16} << 20;

void drain_pool() {
  for (FreeList& list : small_pool.lists) {
    while (!list.empty()) std::free(list.pop());
  }
}

void close_pool(void* /*pool*/) {
  drain_pool();
  small_pool.room = 0;
  small_pool.closed = true;
}

// A full pool is emptied, so that it adapts to the sizes that are in use now. A pthread key frees
// it at thread exit because, unlike a thread_local destructor, registering it cannot abort the
// process when memory is short.
void reopen_pool() {
  static pthread_key_t closer;
  static const bool has_closer = pthread_key_create(&closer, close_pool) == 0;
  if (small_pool.closed || !has_closer || pthread_setspecific(closer, &small_pool) != 0) return;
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
