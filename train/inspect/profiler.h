#pragma once

/// \file
/// Timing of operations.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

struct Trace;

/// Times the operations on this thread for as long as it lives. An operation that is composed of
/// others counts as one, in both forward and backward. On CUDA it waits for each operation, which
/// slows the program down.
class Profiler {
 public:
  /// The totals of one operation.
  struct Row {
    /// The operation's name.
    std::string name;
    /// The number of forward calls.
    int64_t calls = 0;
    /// The time in its forward calls, in milliseconds.
    double forward_ms = 0;
    /// The time in its derivatives, in milliseconds.
    double backward_ms = 0;
    /// The kernels and library calls that it queued on CUDA devices, forward and backward.
    int64_t launches = 0;
    /// How often it made the host wait for a CUDA device. The profiler's own waits do not count.
    int64_t waits = 0;
  };

  /// Starts timing.
  Profiler();
  /// Stops timing.
  ~Profiler();

  /// Returns the totals of each operation so far, the most costly first.
  std::vector<Row> rows() const;
  /// Formats rows() as a table of text. It has launches and waits only if there were any.
  std::string table() const;

  /// Writes every call to a JSON file that Chrome's trace viewer or Perfetto can show.
  void export_chrome_trace(const std::string& path) const;

 private:
  std::unique_ptr<Trace> trace_;
  ScopedValue<Trace*> tracing_;
};

}  // namespace lacuna
