#pragma once

#include <string_view>

#include "lacuna/engine/value.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna::engine {

inline constinit thread_local bool detects_anomalies = false;

bool has_nan(const Value& value);

/// Throws because `op`, or its derivative, made a NaN out of operands that had none.
[[noreturn]] void fail_anomaly(std::string_view op, const Value& made, bool in_backward);

/// An error if anomalies are being detected, and the result has a NaN that no input has.
template <class Variables>
void check_for_anomaly(std::string_view op, const Value& result, const Variables& inputs) {
  if (!detects_anomalies || !has_nan(result)) return;
  for (const auto& input : inputs) {
    if (input.defined() && has_nan(input.value(op))) return;
  }
  fail_anomaly(op, result, /*in_backward=*/false);
}

}  // namespace lacuna::engine

namespace lacuna::autograd {

/// Until the end of the scope, the first operation or derivative on this thread to make a NaN
/// throws an error that names it. Each result is searched, so this is for debugging.
class DetectAnomalyGuard {
  ScopedValue<bool> detecting_{engine::detects_anomalies, true};
};

}  // namespace lacuna::autograd
