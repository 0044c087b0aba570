#pragma once

#include <chrono>
#include <cstdint>

namespace examples {

/// Follows training: a bar on a terminal, and a line at the end.
class Progress {
 public:
  Progress(int64_t finished, int64_t epochs);

  void finish_epoch(double loss);

 private:
  using Clock = std::chrono::steady_clock;

  int64_t finished_;
  int64_t epochs_;
  bool on_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_;
};

}  // namespace examples
