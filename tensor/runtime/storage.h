#pragma once

/// \file
/// The memory behind dense tensors.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/internal/deferred_work.h"
#include "lacuna/tensor/runtime/internal/ref.h"
#include "lacuna/tensor/runtime/internal/share.h"

namespace lacuna {

/// \cond INTERNAL
/// Whether a kernel reads or writes a storage.
enum class Access : uint8_t {
  kRead,  ///< It only reads.
  kWrite  ///< It writes, and may read.
};
/// \endcond

/// A reference-counted block of memory on a device, shared by the tensors that view it.
/// Tensor::storage() returns it, and from_storage() makes a tensor from it.
class Storage : public RefCounted {
 public:
  /// Allocates uninitialised memory. For CUDA it is on the current device.
  static Ref<Storage> allocate(int64_t bytes, DeviceType type);

  /// Wraps memory that the caller owns. `release`, if given, is called when no tensor needs the
  /// memory any more.
  static Ref<Storage> borrow(void* data, int64_t bytes, Device device,
                             std::function<void(void*)> release = {});

  /// Returns the address of the first byte, in the device's memory. As after Tensor::data_ptr(), an
  /// optimizer no longer defers updates to this memory.
  std::byte* data() const {
    settle();
    exposed_.store(true, std::memory_order_relaxed);
    return data_;
  }
  /// Returns the size in bytes.
  int64_t nbytes() const { return bytes_; }
  /// Returns the device that holds the memory.
  Device device() const { return device_; }
  /// Whether the memory belongs to the caller, as that of from_blob() does.
  bool is_borrowed() const { return borrowed_; }

  /// \cond INTERNAL
  /// The address alone, for the library, which knows whether the contents are up to date.
  std::byte* address() const { return data_; }

  /// Whether the program may have a pointer through which it can read this memory unnoticed.
  bool is_exposed() const { return borrowed_ || exposed_.load(std::memory_order_relaxed); }

  /// Null unless changes to this memory have been deferred at some time. Deferring is a write.
  DeferredWork* deferred_work() const { return deferred_work_.get(); }
  void defer(Ref<DeferredWork> work) { deferred_work_ = std::move(work); }
  void settle() const {
    if (deferred_work_) [[unlikely]]
      deferred_work_->settle();
  }

  /// An excerpt is a copy that is returned where a view would be expected, such as a slice of a
  /// sparse tensor. A write to it would never reach the original, so in-place operations refuse it.
  bool is_excerpt() const { return excerpt_; }
  void mark_excerpt(bool is_excerpt) { excerpt_ = is_excerpt; }

  /// Whether this memory holds a parameter or running statistics, which a device does not change
  /// while it has a bad index to report.
  bool is_trained() const { return trained_.load(std::memory_order_relaxed); }
  void mark_trained() { trained_.store(true, std::memory_order_relaxed); }

  /// Null unless this memory holds one rank's shard of a sharded table.
  const Ref<Share>& share() const { return share_; }
  void mark_share(Ref<Share> share) { share_ = std::move(share); }

  /// Counts in-place writes, so that a value saved for backward can tell that it was changed.
  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_written() { version_.store(version() + 1, std::memory_order_relaxed); }

  /// A watcher, such as a saved value, holds the storage only to read it later, and checks the
  /// version when it does. The other holders are viewers: tensors that expect to see a write.
  void add_watchers(int32_t count) { watchers_.fetch_add(count, std::memory_order_relaxed); }
  int64_t viewers() const { return use_count() - watchers_.load(std::memory_order_relaxed); }

  // The rest matters only on a device with streams.

  /// Declares that the next work on the current stream touches this memory.
  virtual void use(Access /*access*/) {}

  /// Makes the current stream wait for the others that have used this memory.
  virtual void order_after_users() const {}

  /// From now on, a stream that first uses this memory waits for the stream that allocated it. This
  /// is for caches that the library writes once, where the user cannot order the streams.
  virtual void order_future_users() {}

 protected:
  Storage(void* data, int64_t bytes, Device device, bool borrowed = false)
      : data_(static_cast<std::byte*>(data)), bytes_(bytes), device_(device), borrowed_(borrowed) {}
  /// \endcond

 private:
  // All this fits in one cache line, which matters to the smallest tensors.
  std::byte* data_;
  int64_t bytes_;
  Ref<Share> share_;
  Ref<DeferredWork> deferred_work_;
  Device device_;
  std::atomic<uint32_t> version_ = 0;
  std::atomic<int32_t> watchers_ = 0;
  bool borrowed_;
  bool excerpt_ = false;
  std::atomic<bool> trained_ = false;
  mutable std::atomic<bool> exposed_ = false;
};

}  // namespace lacuna
