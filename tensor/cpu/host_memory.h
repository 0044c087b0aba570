#pragma once

#include <cstddef>

namespace lacuna::cpu {

/// A block aligned to a cache line; an Error if the system has no memory for it.
///
/// Freed blocks are kept for reuse, since a fresh one costs a page fault for every page: small ones
/// by each thread, without a lock, and large ones in a cache that all threads share.
[[gnu::malloc, gnu::returns_nonnull]] void* allocate(size_t bytes);

/// `bytes` is what `allocate` was asked for. Any thread may free a block.
void deallocate(void* block, size_t bytes) noexcept;

}  // namespace lacuna::cpu
