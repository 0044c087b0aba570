#pragma once

#include <cstddef>

namespace lacuna::simulator {

/// A stack and a place in it, which can be left and taken up again. A switch costs a few
/// nanoseconds, where swapcontext would make a system call.
class Fiber {
 public:
  /// Leaves this fiber for a new one, which calls `entry` and must never return from it.
  void start(void (*entry)(), std::byte* stack, size_t bytes);

  /// Leaves this fiber for one that was left before.
  void switch_to(Fiber& other);

 private:
  void* place_[5] = {};
};

}  // namespace lacuna::simulator
