#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/internal/ref.h"
#include "lacuna/tensor/runtime/internal/share.h"

namespace lacuna {

enum class Access : uint8_t { kRead, kWrite };

/// A block of memory on a device, shared by the tensors that view it. Each type of device derives
/// the kind that frees its own memory.
class Storage : public RefCounted {
 public:
  /// Allocates memory whose contents are not set. A CUDA device must be the current one.
  static Ref<Storage> allocate(int64_t bytes, DeviceType type);

  /// Wraps memory that stays the caller's. `release`, if any, is called when no tensor needs it.
  static Ref<Storage> borrow(void* data, int64_t bytes, Device device,
                             std::function<void(void*)> release = {});

  std::byte* data() const { return data_; }
  int64_t nbytes() const { return bytes_; }
  Device device() const { return device_; }
  bool is_borrowed() const { return borrowed_; }

  /// An excerpt is a copy that stands where a view would be expected. A write to it would never
  /// reach the original, so in-place operations refuse it.
  bool is_excerpt() const { return excerpt_; }
  void mark_excerpt(bool is_excerpt) { excerpt_ = is_excerpt; }

  /// Null unless this memory holds a share of a table.
  const Ref<Share>& share() const { return share_; }
  void mark_share(Ref<Share> share) { share_ = std::move(share); }

  /// Counts in-place writes, so that a value saved for backward can tell that it was changed.
  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_written() { version_.store(version() + 1, std::memory_order_relaxed); }

  /// A watcher holds the storage only to read it later, and checks the version when it does. The
  /// other holders are tensors that would expect to see a write.
  void add_watchers(int32_t count) { watchers_.fetch_add(count, std::memory_order_relaxed); }
  int64_t viewers() const { return use_count() - watchers_.load(std::memory_order_relaxed); }

  // The rest matters only on a device with streams.

  /// Declares that the next work on the current stream touches this memory.
  virtual void use(Access /*access*/) {}

  /// Makes the current stream wait for the others that have used this memory.
  virtual void order_after_users() const {}

  /// From now on, a stream that first uses this memory waits for the one that allocated it. This is
  /// for what is written once, out of the user's sight, and kept.
  virtual void order_future_users() {}

 protected:
  Storage(void* data, int64_t bytes, Device device, bool borrowed = false)
      : data_(static_cast<std::byte*>(data)), bytes_(bytes), device_(device), borrowed_(borrowed) {}

 private:
  std::byte* data_;
  int64_t bytes_;
  Ref<Share> share_;
  Device device_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<int32_t> watchers_ = 0;
  bool borrowed_;
  bool excerpt_ = false;
};

}  // namespace lacuna
