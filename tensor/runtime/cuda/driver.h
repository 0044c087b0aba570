#pragma once

#include <cstdint>
#include <string_view>

#include "lacuna/tensor/runtime/memory.h"
#include "lacuna/tensor/runtime/storage.h"
#include "lacuna/tensor/runtime/stream.h"

namespace lacuna::cuda {

inline constexpr int kMostDevices = 64;

/// An address, and the device whose memory it is in.
struct Address {
  std::byte* data;
  Device device;
};

/// The calls of the CUDA runtime that Lacuna makes, one for one and with CUDA's rules: each works
/// on the calling thread's current device, and a null stream is that device's default one.
///
/// Every decision is taken above this interface, so tests can put simulated devices below it.
class Driver {
 public:
  /// 0 if there is no driver or no device.
  virtual int device_count() = 0;
  /// CUDA's reason for a count of 0.
  virtual std::string_view why_no_device() = 0;
  virtual int current_device() = 0;
  /// This creates the device's context, which takes time and memory.
  virtual void set_device(int index) = 0;
  virtual bool has_context(int index) = 0;
  virtual void synchronize_device() = 0;

  virtual NativeStream create_stream() = 0;
  virtual void synchronize(NativeStream stream) = 0;

  virtual NativeEvent create_event() = 0;
  virtual void destroy(NativeEvent event) noexcept = 0;
  virtual void record(NativeEvent event, NativeStream stream) = 0;
  virtual void wait(NativeStream stream, NativeEvent event) = 0;
  virtual bool is_reached(NativeEvent event) = 0;
  virtual void synchronize(NativeEvent event) = 0;

  /// In stream order, and aligned to 256 bytes. Null if the device has no memory for it.
  virtual std::byte* allocate(int64_t bytes, NativeStream stream) = 0;
  virtual void free(std::byte* block, NativeStream stream) = 0;
  virtual MemoryStats pool_stats() = 0;
  virtual void trim_pool() = 0;
  /// These two are never freed. Kernels on any device can write to pinned memory.
  virtual std::byte* allocate_lasting(int64_t bytes) = 0;
  virtual std::byte* allocate_pinned(int64_t bytes) = 0;
  /// Sets device memory to zero, and waits for that.
  virtual void clear(std::byte* block, int64_t bytes) = 0;
  virtual void copy(Address to, Address from, int64_t bytes, NativeStream stream) = 0;

  /// Is told of each block of memory that the stream's next work will touch, so that a simulated
  /// device can detect races.
  virtual void observe(const std::byte* /*block*/, Access /*access*/, NativeStream /*stream*/) {}

 protected:
  ~Driver() = default;
};

/// The toolkit's driver, or null in a build without CUDA.
Driver* toolkit_driver();

/// A replacement for one of the toolkit's drivers, such as a simulator. It must be set before any
/// use of CUDA.
template <class Kind>
inline constinit Kind* installed_driver = nullptr;

/// Returns the driver of one kind that is in use, or null if there is none.
template <class Kind = Driver, Kind* (*kFromToolkit)() = toolkit_driver>
Kind* find_driver() {
  return installed_driver<Kind> ? installed_driver<Kind> : kFromToolkit();
}

/// Returns the runtime's driver. If it has no device, this throws an error that says why.
Driver& driver();

/// What DeviceGuard does on entering and on leaving its scope.
void set_device(int index);
void restore_device(int index) noexcept;

/// Waits for a stream, but leaves any fault to a later wait. For callers that cannot throw.
void drain(Stream stream) noexcept;

/// The current stream of the current device.
inline NativeStream current_native_stream() { return current_stream(kCUDA).native_handle(); }

}  // namespace lacuna::cuda
