#include "lacuna/tensor/cpu/host_memory.h"

#include <array>
#include <cstdlib>

#include "lacuna/tensor/cpu/block_cache.h"
#include "lacuna/tensor/cpu/size_class.h"
#include "lacuna/tensor/error.h"

namespace lacuna::cpu {
namespace {

// A reused block would hide a use after free from the sanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kCaching = false;
#else
constexpr bool kCaching = true;
#endif

constexpr size_t kLargestSmallBlock = size_t{64} << 10;
constexpr size_t kPoolBytes = size_t{16} << 20;

// Has no destructor, so that reaching it needs no check, and it still works while a thread exits.
struct SmallPool {
  void drain() {
    for (FreeList& list : lists) {
      while (!list.empty()) std::free(list.pop());
    }
  }

  std::array<FreeList, SizeClass(kLargestSmallBlock).index + 1> lists;
  size_t room = 0;
  bool closed = false;
};

constinit thread_local SmallPool pool;

struct PoolCloser {
  ~PoolCloser() {
    pool.drain();
    pool.room = 0;
    pool.closed = true;
  }
};

// Starting afresh when full lets the pool follow the sizes that are in use now.
[[gnu::noinline]] void free_and_reopen_pool(void* block) {
  std::free(block);
  if (pool.closed) return;
  static thread_local const PoolCloser closer;
  pool.drain();
  pool.room = kPoolBytes;
}

[[gnu::noinline]] void* allocate_outside_pool(size_t bytes) {
  void* block = nullptr;
  if (bytes <= BlockCache::kLargestBlock) {
    if (!kCaching) {
      if (posix_memalign(&block, kCacheLine, bytes) != 0) block = nullptr;
    } else if (bytes <= kLargestSmallBlock) {
      block = std::aligned_alloc(kCacheLine, SizeClass(bytes).bytes);
    } else {
      block = BlockCache::instance().take(SizeClass(bytes));
    }
  }
  if (!block) fail("allocate", "out of memory on cpu: ", bytes, " bytes were asked for");
  return block;
}

}  // namespace

void* allocate(size_t bytes) {
  if (bytes <= kLargestSmallBlock) {
    const SizeClass size(bytes);
    FreeList& list = pool.lists[size.index];
    if (!list.empty()) {
      pool.room += size.bytes;
      return list.pop();
    }
  }
  return allocate_outside_pool(bytes);
}

void deallocate(void* block, size_t bytes) noexcept {
  const SizeClass size(bytes);
  if (!kCaching) {
    std::free(block);
  } else if (bytes > kLargestSmallBlock) {
    BlockCache::instance().give(block, size);
  } else if (size.bytes > pool.room) {
    free_and_reopen_pool(block);
  } else {
    pool.room -= size.bytes;
    pool.lists[size.index].push(block);
  }
}

}  // namespace lacuna::cpu
