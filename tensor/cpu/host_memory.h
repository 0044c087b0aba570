#pragma once

#include <cstddef>
#include <vector>

namespace lacuna::cpu {

/// A block aligned to a cache line; an Error if the system has no memory for it.
///
/// Freed blocks are kept for reuse, since a fresh one costs a page fault for every page: small ones
/// by each thread, without a lock, and large ones in a cache that all threads share.
[[gnu::malloc, gnu::returns_nonnull]] void* allocate(size_t bytes);

/// `bytes` is what `allocate` was asked for. Any thread may free a block.
void deallocate(void* block, size_t bytes) noexcept;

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
