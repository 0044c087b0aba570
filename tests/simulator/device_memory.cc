#include "tests/simulator/device_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace lacuna::simulator {
namespace {

constexpr size_t kCapacity = size_t{16} << 30;
constexpr size_t kAlignment = 256;
constexpr size_t kMargin = 64;
constexpr size_t kLargeBlock = size_t{64} << 10;
constexpr std::byte kPoison{0xff};

size_t room_for(int64_t bytes) { return std::max(kAlignment, std::bit_ceil(bytes + kMargin)); }

}  // namespace

DeviceMemory::DeviceMemory()
    : base_(static_cast<std::byte*>(mmap(nullptr, kCapacity, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (base_ == MAP_FAILED) throw std::bad_alloc();
}

void DeviceMemory::set_locked(bool locked) {
  if (locked && unlocked_ > 0) mprotect(base_, unlocked_, PROT_NONE);
  if (!locked && unlocked_ < used_) mprotect(base_, used_, PROT_READ | PROT_WRITE);
  unlocked_ = locked ? 0 : used_;
}

std::byte* DeviceMemory::reserve(int64_t bytes) {
  const size_t room = room_for(bytes);
  std::vector<std::byte*>& spare = spare_[room];
  if (spare.empty()) {
    const size_t alignment = std::min(room, kLargeBlock);
    const size_t start = (used_ + alignment - 1) / alignment * alignment;
    if (start + room > kCapacity) return nullptr;
    spare.push_back(base_ + start);
    used_ = start + room;
  }
  std::byte* block = spare.back();
  spare.pop_back();
  blocks_[block] = {bytes};
  return block;
}

DeviceMemory::Block* DeviceMemory::find(const std::byte* address) {
  auto found = blocks_.upper_bound(address);
  if (found == blocks_.begin()) return nullptr;
  --found;
  return address < found->first + found->second.bytes ? &found->second : nullptr;
}

void DeviceMemory::poison(std::byte* block, int64_t bytes) {
  std::fill_n(block, bytes + kMargin, kPoison);
}

bool DeviceMemory::margin_is_intact(const std::byte* block, int64_t bytes) {
  return std::all_of(block + bytes, block + bytes + kMargin,
                     [](std::byte each) { return each == kPoison; });
}

void DeviceMemory::recycle(std::byte* block, int64_t bytes) {
  // Locking takes time for each page in use, so large blocks give theirs back.
  if (room_for(bytes) >= kLargeBlock) {
    madvise(block, room_for(bytes), MADV_DONTNEED);
  } else {
    poison(block, bytes);
  }
  spare_[room_for(bytes)].push_back(block);
}

}  // namespace lacuna::simulator
