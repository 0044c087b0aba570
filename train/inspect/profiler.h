#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

struct Trace;

/// Times this thread's operations for as long as it lives. An operation that is made of others
/// counts as one, forward and backward. On CUDA each is waited for, so the program runs slower than
/// without.
class Profiler {
 public:
  struct Row {
    std::string name;
    int64_t calls = 0;
    double forward_ms = 0;
    double backward_ms = 0;
  };

  Profiler();
  ~Profiler();

  /// The totals so far, the most costly first; and the same as text.
  std::vector<Row> rows() const;
  std::string table() const;

  /// Writes each call, for chrome://tracing or Perfetto.
  void export_chrome_trace(const std::string& path) const;

 private:
  std::unique_ptr<Trace> trace_;
  ScopedValue<Trace*> tracing_;
};

}  // namespace lacuna
