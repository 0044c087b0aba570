#pragma once

/// \file
/// Switches for recording graphs and for detecting NaN.

#include "lacuna/engine/modes.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Whether operations on this thread record a graph.
class GradMode {
 public:
  /// Whether operations are being recorded. They are by default.
  static bool is_enabled() { return engine::grad_is_enabled; }
  /// Turns recording on or off until it is set again.
  static void set_enabled(bool enabled) { engine::grad_is_enabled = enabled; }
};

/// Sets the grad mode of this thread until the end of the scope.
class AutoGradMode {
 public:
  /// Turns recording on or off.
  explicit AutoGradMode(bool enabled) : mode_(engine::grad_is_enabled, enabled) {}

 private:
  ScopedValue<bool> mode_;
};

/// Records no graph on this thread until the end of the scope.
class NoGradGuard : AutoGradMode {
 public:
  /// Turns recording off.
  NoGradGuard() : AutoGradMode(false) {}
};

namespace autograd {

/// Until the end of the scope, the first operation or derivative on this thread to make a NaN
/// throws an error that names it. Each result is searched, so this is for debugging.
class DetectAnomalyGuard {
  ScopedValue<bool> detecting_{engine::detects_anomalies, true};
};

}  // namespace autograd
}  // namespace lacuna
