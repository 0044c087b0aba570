#pragma once

/// \file
/// Streams: the queues of work on a device.

#include <cstdint>
#include <iosfwd>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/support/scoped.h"

struct CUevent_st;
struct CUstream_st;

namespace lacuna {

/// CUDA's `cudaStream_t`, declared without CUDA's headers.
using NativeStream = CUstream_st*;
/// CUDA's `cudaEvent_t`, declared without CUDA's headers.
using NativeEvent = CUevent_st*;

class Event;

/// A queue of work on a device. Work on one stream runs in order; work on different streams is
/// ordered only by wait(). The CPU and the meta device have one stream each, whose work is done at
/// once.
class Stream {
 public:
  /// The number of streams that a CUDA device has beside its default one.
  static constexpr int kPoolSize = 32;

  /// Makes the CPU's stream.
  constexpr Stream() = default;

  /// Takes the next stream from the device's pool, in rotation. Streams last as long as the
  /// process.
  explicit Stream(Device device);

  /// Returns stream number `id` of a device, where 0 is the default stream. A CUDA device has
  /// streams up to kPoolSize, and any other only stream 0.
  static Stream from_id(Device device, int id);

  /// Returns the device on which the stream runs.
  Device device() const { return device_; }
  /// Returns the stream's number on its device, which is 0 for the default stream.
  int id() const { return id_; }
  /// Returns the `cudaStream_t`, for launching your own kernels. It is null for a default stream.
  NativeStream native_handle() const;

  /// Makes later work on this stream wait for the work that is on `other` so far. The host does not
  /// wait, unless this is the CPU's stream.
  void wait(Stream other) const {
    if (other.device_.is_cuda() && other != *this) wait_for_tail_of(other);
  }
  /// Makes later work on this stream wait for an event, as Event::block() does.
  void wait(const Event& event) const;

  /// Blocks the host until the work on this stream has finished.
  void synchronize() const;

  /// Whether both are the same stream of the same device.
  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  friend class StreamGuard;
  friend Stream current_stream(Device device);

  constexpr Stream(Device device, int id) : device_(device), id_(id) {}

  void wait_for_tail_of(Stream other) const;

  Device device_;
  int id_ = 0;
};

/// Prints a stream's number and device.
std::ostream& operator<<(std::ostream& out, Stream stream);

/// Returns the default stream of a device. For a CUDA device it is CUDA's own default stream.
inline Stream default_stream(Device device) { return Stream::from_id(device, 0); }

/// Makes a stream the current one of its device, and that device the current one, on this thread,
/// until the end of the scope.
class StreamGuard {
 public:
  /// Makes `stream` and its device current.
  explicit StreamGuard(Stream stream) : device_(stream.device()) {
    if (stream.device().is_cuda()) original_ = exchange_current(stream);
  }
  /// Restores the stream and the device that were current before.
  ~StreamGuard() {
    if (original_.device().is_cuda()) exchange_current(original_);
  }

 private:
  /// \cond INTERNAL
  friend Stream current_stream(Device device);
  /// \endcond

  static Stream current(Device device);
  static Stream exchange_current(Stream stream) noexcept;

  DeviceGuard device_;
  Stream original_;
};

/// Returns the stream on which this thread's operations on a device run. It is the default stream
/// unless a StreamGuard has changed it.
inline Stream current_stream(Device device) {
  return device.is_cuda() ? StreamGuard::current(device) : Stream(device, 0);
}

}  // namespace lacuna
