#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "lacuna/tensor/runtime/host/size_class.h"

namespace lacuna::cpu {

// A block that is reused or shared would hide errors from the sanitizer.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kCaching = false;
#else
inline constexpr bool kCaching = true;
#endif

/// A thread's freed small blocks. It has no destructor, so that reaching it needs no check, and it
/// still works while the thread exits.
struct SmallPool {
  static constexpr size_t kLargestBlock = size_t{64} << 10;

  std::array<FreeList, SizeClass(kLargestBlock).index + 1> lists;
  size_t room = 0;
  bool closed = false;
};

inline constinit thread_local SmallPool small_pool;

[[gnu::malloc, gnu::returns_nonnull]] void* allocate_outside_pool(size_t bytes);
void deallocate_outside_pool(void* block, size_t bytes) noexcept;

/// A block aligned to a cache line; an Error if the system has no memory for it.
///
/// Freed blocks are kept for reuse, since a fresh one costs a page fault for every page: small ones
/// by each thread, without a lock, and large ones in a cache that all threads share.
[[gnu::malloc, gnu::returns_nonnull]] inline void* allocate(size_t bytes) {
  const SizeClass size(bytes);
  if (bytes > SmallPool::kLargestBlock || small_pool.lists[size.index].empty()) [[unlikely]]
    return allocate_outside_pool(bytes);
  small_pool.room += size.bytes;
  return small_pool.lists[size.index].pop();
}

/// `bytes` is what `allocate` was asked for. Any thread may free a block.
inline void deallocate(void* block, size_t bytes) noexcept {
  const SizeClass size(bytes);
  if (bytes > SmallPool::kLargestBlock || size.bytes > small_pool.room) [[unlikely]]
    return deallocate_outside_pool(block, bytes);
  small_pool.room -= size.bytes;
  small_pool.lists[size.index].push(block);
}

template <class T>
struct CachingAllocator {
  using value_type = T;

  CachingAllocator() = default;
  template <class Other>
  CachingAllocator(CachingAllocator<Other> /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(cpu::allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) noexcept { cpu::deallocate(block, count * sizeof(T)); }
  friend bool operator==(CachingAllocator, CachingAllocator) { return true; }
};

/// For arrays that are made anew in every step, whose pages the system's allocator would give back
/// each time.
template <class T>
using CachedVector = std::vector<T, CachingAllocator<T>>;

}  // namespace lacuna::cpu
