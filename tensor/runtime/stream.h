#pragma once

#include <cstdint>
#include <iosfwd>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/support/scoped.h"

struct CUevent_st;
struct CUstream_st;

namespace lacuna {

/// cudaStream_t and cudaEvent_t, without CUDA's headers.
using NativeStream = CUstream_st*;
using NativeEvent = CUevent_st*;

class Event;

/// A queue of work on a device. Work on one stream runs in order, and work on two only as far as
/// `wait` orders it. The CPU and the meta device have one stream each, whose work is done at once.
class Stream {
 public:
  /// How many streams a CUDA device has beside its default one.
  static constexpr int kPoolSize = 32;

  constexpr Stream() = default;

  /// The next of the device's pool, in rotation. Streams last as long as the process.
  explicit Stream(Device device);

  /// Stream `id` of a device that has its index. 0 is the default stream.
  static constexpr Stream from_id(Device device, int id) {
    Stream stream;
    stream.device_ = device;
    stream.id_ = id;
    return stream;
  }

  Device device() const { return device_; }
  int id() const { return id_; }
  NativeStream native_handle() const;

  /// Makes later work on this stream wait for what is on the other so far. The host does not wait.
  void wait(Stream other) const {
    if (other.device_.is_cuda() && other != *this) wait_for_tail_of(other);
  }
  void wait(const Event& event) const;

  /// Makes the host wait for what is on this stream.
  void synchronize() const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  void wait_for_tail_of(Stream other) const;

  Device device_;
  int id_ = 0;
};

std::ostream& operator<<(std::ostream& out, Stream stream);

/// CUDA's own default stream, for a CUDA device.
inline Stream default_stream(Device device) { return Stream::from_id(resolve(device), 0); }

/// Makes a stream the current one of its device, and that device the current one, on this thread,
/// until the end of the scope.
class StreamGuard {
 public:
  explicit StreamGuard(Stream stream) : device_(stream.device()) {
    if (stream.device().is_cuda()) original_ = exchange_current(stream);
  }
  ~StreamGuard() {
    if (original_.device().is_cuda()) exchange_current(original_);
  }

 private:
  friend Stream current_stream(Device device);

  static Stream current(Device device);
  static Stream exchange_current(Stream stream) noexcept;

  DeviceGuard device_;
  Stream original_;
};

/// Where this thread's operations on a device go: its default stream, or that of a StreamGuard.
inline Stream current_stream(Device device) {
  return device.is_cuda() ? StreamGuard::current(device) : Stream::from_id(device, 0);
}

}  // namespace lacuna
