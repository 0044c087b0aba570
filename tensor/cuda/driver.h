#pragma once

#include <cstdint>

#include "lacuna/tensor/cuda/library_calls.h"
#include "lacuna/tensor/memory.h"
#include "lacuna/tensor/storage.h"
#include "lacuna/tensor/stream.h"

namespace lacuna::cuda {

inline constexpr int kMostDevices = 64;

struct Kernel;

/// An address, and the device whose memory it is in.
struct Place {
  std::byte* data;
  Device device;
};

/// The calls of the CUDA toolkit that Lacuna makes, one for one and with CUDA's rules: each works
/// on the calling thread's current device, and a null stream is that device's default one.
///
/// Every decision is taken above this interface, so tests can put simulated devices below it.
class Driver {
 public:
  /// 0 if there is no driver or no device.
  virtual int device_count() = 0;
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
  virtual std::byte* allocate_pinned(int64_t bytes) = 0;
  virtual void copy(Place to, Place from, int64_t bytes, NativeStream stream) = 0;

  virtual void launch(const Kernel& kernel, int64_t threads, NativeStream stream) = 0;
  virtual void gemm(const BlasProduct& product, NativeStream stream) = 0;
  virtual void sort_pairs(const PairSort& sort, NativeStream stream) = 0;
  virtual void inclusive_sum(int64_t* numbers, int64_t count, NativeStream stream) = 0;
  /// Writes the positions of the true flags, ascending.
  virtual void list_flagged(const bool* flags, int64_t count, Output out, NativeStream stream) = 0;

  /// Told of each block of memory that the stream's next work will touch, for checking its order.
  virtual void observe(const std::byte* /*block*/, Access /*access*/, NativeStream /*stream*/) {}

 protected:
  ~Driver() = default;
};

/// The toolkit's driver, or null in a build without CUDA.
Driver* toolkit_driver();

/// Puts another driver in the toolkit's place. It must come before any other use of CUDA.
void install_driver(Driver& driver);

/// The driver in use, or null if there is none.
Driver* find_driver();

/// The same, but an error that says why if it has no device.
Driver& driver();

/// The current stream of the current device.
inline NativeStream current_native_stream() { return current_stream(kCUDA).native_handle(); }

}  // namespace lacuna::cuda
