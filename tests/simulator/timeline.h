#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

namespace lacuna::simulator {

/// How far each stream is known to have got: a vector clock.
class Clock {
 public:
  int64_t operator[](size_t stream) const { return stream < ticks_.size() ? ticks_[stream] : 0; }
  void advance(size_t stream, int64_t tick);
  void join(const Clock& other);

  /// Whether all that `other` has seen is known here.
  bool covers(const Clock& other) const;

 private:
  std::vector<int64_t> ticks_;
};

/// A stream. Its work waits until something needs it, as late as a real device could run it, while
/// its clock says what CUDA would promise about the order.
class Timeline {
 public:
  Timeline(size_t number, int device) : number_(number), device_(device) {}

  size_t number() const { return number_; }
  int device() const { return device_; }
  const Clock& clock() const { return clock_; }
  int64_t queued() const { return clock_[number_]; }
  int64_t finished() const { return finished_; }

  /// Adds work that comes after everything that `known` covers.
  void push(const Clock& known, std::function<void()> work);

  void run_until(int64_t tick);

 private:
  size_t number_;
  int device_;
  Clock clock_;
  int64_t finished_ = 0;
  std::deque<std::function<void()>> work_;
};

}  // namespace lacuna::simulator
