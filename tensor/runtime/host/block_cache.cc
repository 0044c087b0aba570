#include "lacuna/tensor/runtime/host/block_cache.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace lacuna::cpu {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSlack = size_t{4} << 20;

void* system_allocate(size_t bytes) {
  if (bytes < kHugePage) return std::aligned_alloc(kCacheLine, bytes);

  // Huge pages need aligned addresses, so map a page more and trim both ends.
  void* mapped =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t head = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  std::byte* block = static_cast<std::byte*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(block + bytes, kHugePage - head);
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void system_free(void* block, size_t bytes) {
  if (bytes < kHugePage) {
    std::free(block);
  } else {
    munmap(block, bytes);
  }
}

}  // namespace

BlockCache& BlockCache::instance() {
  // Never destroyed: static tensors free their blocks after main.
  static auto* const cache = new BlockCache;
  return *cache;
}

BlockCache::BlockCache()
    : idle_limit_(static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 8) {
  const auto unlock = [] { instance().mutex_.unlock(); };
  pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
}

void* BlockCache::take(SizeClass size) {
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[size.index];
  shelf.block_bytes = size.bytes;
  shelf.last_wanted = ++clock_;

  const size_t in_use = in_use_ + size.bytes;
  const size_t most_in_use = std::max(most_in_use_, in_use);
  void* block = nullptr;
  if (shelf.blocks.empty()) {
    if (in_use > most_in_use_) missed_ = 0;
    if (shelf.given_back > 0) {
      --shelf.given_back;
      missed_ += size.bytes;
    }
    shrink_idle_to(most_in_use - in_use + kSlack + std::min(missed_, most_in_use / 4 + 4 * kSlack));
    block = system_allocate(size.bytes);
    if (!block) {
      shrink_idle_to(0);
      block = system_allocate(size.bytes);
    }
    if (!block) return nullptr;
  } else {
    block = shelf.blocks.pop();
    idle_ -= size.bytes;
  }
  in_use_ = in_use;
  most_in_use_ = most_in_use;
  return block;
}

void BlockCache::give(void* block, SizeClass size) noexcept {
  const std::scoped_lock lock(mutex_);
  shelves_[size.index].blocks.push(block);
  in_use_ -= size.bytes;
  idle_ += size.bytes;
  shrink_idle_to(idle_limit_);
}

MemoryStats BlockCache::stats() {
  const std::scoped_lock lock(mutex_);
  return {static_cast<int64_t>(in_use_), static_cast<int64_t>(most_in_use_),
          static_cast<int64_t>(idle_)};
}

void BlockCache::release_idle(bool forget_peak) {
  const std::scoped_lock lock(mutex_);
  shrink_idle_to(0);
  if (forget_peak) most_in_use_ = in_use_;
}

void BlockCache::shrink_idle_to(size_t bytes) noexcept {
  while (idle_ > bytes) {
    Shelf& stalest = *std::ranges::min_element(shelves_, {}, [](const Shelf& shelf) {
      return shelf.blocks.empty() ? UINT64_MAX : shelf.last_wanted;
    });
    system_free(stalest.blocks.pop(), stalest.block_bytes);
    idle_ -= stalest.block_bytes;
    ++stalest.given_back;
  }
}

}  // namespace lacuna::cpu
