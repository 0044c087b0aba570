#pragma once

#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Whether operations on this thread record a graph.
class GradMode {
 public:
  static bool is_enabled() { return enabled_; }
  static void set_enabled(bool enabled) { enabled_ = enabled; }

 private:
  friend class AutoGradMode;

  static inline constinit thread_local bool enabled_ = true;
};

/// Sets the grad mode of this thread until the end of the scope.
class AutoGradMode {
 public:
  explicit AutoGradMode(bool enabled) : mode_(GradMode::enabled_, enabled) {}

 private:
  ScopedValue<bool> mode_;
};

/// Records no graph on this thread until the end of the scope.
class NoGradGuard : AutoGradMode {
 public:
  NoGradGuard() : AutoGradMode(false) {}
};

namespace engine {

/// Set whenever a value that requires a gradient is used in a way that the graph does not see: read
/// through a pointer, detached, or computed with while grad mode is off. It tells a Function
/// whether its backward can itself be differentiated.
inline constinit thread_local bool graph_was_bypassed = false;

/// Whether to record an operation that has an input which requires a gradient.
inline bool should_record() {
  if (!GradMode::is_enabled()) graph_was_bypassed = true;
  return GradMode::is_enabled();
}

}  // namespace engine
}  // namespace lacuna
