#pragma once

// The settings of one thread that the engine follows. autograd/ has their guards.

#include "lacuna/tensor/types/dtype.h"

namespace lacuna::engine {

inline constinit thread_local bool grad_is_enabled = true;
inline constinit thread_local bool detects_anomalies = false;

/// The dtype in which products take Float operands. Any but kFloat means that autocast is on.
inline constinit thread_local DType autocast_dtype = kFloat;

/// Set whenever a value that requires a gradient is used in a way that the graph does not see: read
/// through a pointer, detached, or computed with while grad mode is off. It tells a Function
/// whether its backward can itself be differentiated.
inline constinit thread_local bool graph_was_bypassed = false;

/// Whether to record an operation that has an input which requires a gradient.
inline bool should_record() {
  if (!grad_is_enabled) graph_was_bypassed = true;
  return grad_is_enabled;
}

}  // namespace lacuna::engine
