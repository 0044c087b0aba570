#pragma once

#include <bit>
#include <cstddef>
#include <utility>

namespace lacuna::cpu {

inline constexpr size_t kCacheLine = 64;

/// Requests are rounded up to one of four sizes in each doubling, so that near sizes share blocks.
struct SizeClass {
  constexpr explicit SizeClass(size_t request) {
    const size_t last_line = (request - (request > 0)) / kCacheLine;
    const size_t shift = std::bit_width(last_line | 4) - 3;
    index = 4 * shift + (last_line >> shift);
    bytes = (((last_line >> shift) + 1) << shift) * kCacheLine;
  }

  size_t index;
  size_t bytes;
};

/// A stack of free blocks, linked through their own first bytes.
class FreeList {
 public:
  bool empty() const { return top_ == nullptr; }
  void push(void* block) { *static_cast<void**>(block) = std::exchange(top_, block); }
  void* pop() { return std::exchange(top_, *static_cast<void**>(top_)); }

 private:
  void* top_ = nullptr;
};

}  // namespace lacuna::cpu
