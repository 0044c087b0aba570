#pragma once

#include <memory>

#include "lacuna/tensor/runtime/stream.h"

namespace lacuna {

/// A point in a stream's work. Until it is recorded it counts as reached.
class Event {
 public:
  /// Marks the end of what is on the stream so far. Earlier waits keep the earlier mark.
  void record(Stream stream);

  /// Makes later work on a stream, of any device, wait for the mark. The host does not wait, unless
  /// the stream is the CPU's.
  void block(Stream stream) const;

  /// Whether the mark has been reached.
  bool query() const;

  /// Makes the host wait for the mark.
  void synchronize() const;

 private:
  struct Destroy {
    void operator()(NativeEvent event) const noexcept;
  };

  std::unique_ptr<CUevent_st, Destroy> handle_;
  Device device_;
};

}  // namespace lacuna
