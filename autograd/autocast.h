#pragma once

/// \file
/// Mixed precision.

#include "lacuna/engine/modes.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Until the end of the scope, dense matrix products on this thread round their operands to a half
/// type and return that type, while parameters stay Float.
///
/// Reductions, normalisations, softmax and losses return Float, and a Float operand gets a Float
/// gradient that was never rounded. A product with a sparse operand is not rounded, and accepts a
/// mix of Float and half operands. Double and integer tensors are left alone. Backward follows what
/// forward did, so it may be called inside the scope or after it.
class AutocastGuard {
 public:
  /// Takes kBFloat16 or kHalf. With kFloat, it turns off the autocast of an outer scope.
  explicit AutocastGuard(DType dtype) : dtype_(engine::autocast_dtype, checked(dtype)) {}

 private:
  static DType checked(DType dtype) {
    if (compute_dtype(dtype) != kFloat)
      fail("AutocastGuard", "the dtype must be BFloat16, Half or Float, not ", dtype);
    return dtype;
  }

  ScopedValue<DType> dtype_;
};

/// Returns the dtype of the innermost AutocastGuard on this thread, or kFloat if there is none.
inline DType get_autocast_dtype() { return engine::autocast_dtype; }

}  // namespace lacuna
