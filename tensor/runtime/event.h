#pragma once

/// \file
/// Events, which order the work of different streams.

#include <memory>

#include "lacuna/tensor/runtime/stream.h"

namespace lacuna {

/// A marker in a stream's queue of work, for which the host or other streams can wait. An event
/// that has not been recorded counts as complete.
class Event {
 public:
  /// Places the event after the work that is on `stream` so far. Recording it again does not affect
  /// waits that were made before.
  void record(Stream stream);

  /// Makes later work on `stream`, which may be on any device, wait for the event. The host does
  /// not wait, unless the stream is the CPU's.
  void block(Stream stream) const;

  /// Whether the work before the event has finished.
  bool query() const;

  /// Blocks the host until the work before the event has finished.
  void synchronize() const;

 private:
  struct Destroy {
    void operator()(NativeEvent event) const noexcept;
  };

  std::unique_ptr<CUevent_st, Destroy> handle_;
  Device device_;
};

}  // namespace lacuna
