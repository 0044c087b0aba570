#pragma once

#include <string_view>

#include "lacuna/engine/variable_state.h"

namespace lacuna::engine {

bool has_nan(const Value& value);

/// Throws because `op`, or its derivative, made a NaN out of operands that had none.
[[noreturn]] void fail_anomaly(std::string_view op, const Value& made, bool in_backward);

/// An error if anomalies are being detected, and the result has a NaN that no input has.
template <class Variables>
void check_for_anomaly(std::string_view op, const Value& result, const Variables& inputs) {
  if (!detects_anomalies || !has_nan(result)) return;
  for (const auto& input : inputs) {
    if (input.defined() && has_nan(value_of(op, input))) return;
  }
  fail_anomaly(op, result, /*in_backward=*/false);
}

}  // namespace lacuna::engine
