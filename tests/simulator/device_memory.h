#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "tests/simulator/timeline.h"

namespace lacuna::simulator {

/// The memory of one device. While it is locked, touching it is a segmentation fault.
class DeviceMemory {
 public:
  struct Block {
    int64_t bytes;
    Clock writes = {};
    Clock reads = {};
  };

  DeviceMemory();

  void set_locked(bool locked);

  /// Null if there is no room.
  std::byte* reserve(int64_t bytes);

  /// The reserved block that holds an address, or null.
  Block* find(const std::byte* address);
  void forget(std::byte* block) { blocks_.erase(block); }

  /// Fills a block and the margin after it with what reads as NaN, or as index -1.
  static void poison(std::byte* block, int64_t bytes);
  static bool margin_is_intact(const std::byte* block, int64_t bytes);

  /// Poisons a forgotten block, and lets it be reserved again.
  void recycle(std::byte* block, int64_t bytes);

 private:
  std::byte* base_;
  size_t used_ = 0;
  size_t unlocked_ = 0;
  std::map<const std::byte*, Block> blocks_;
  std::map<size_t, std::vector<std::byte*>> spare_;
};

}  // namespace lacuna::simulator
