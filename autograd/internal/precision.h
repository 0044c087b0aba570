#pragma once

// What operations do under an AutocastGuard.

#include "lacuna/autograd/autocast.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

/// Whether autocast is on, and applies to this dtype.
inline bool autocasts(DType dtype) {
  return engine::autocast_dtype != kFloat && compute_dtype(dtype) == kFloat;
}

/// The dtype of a reduction or a loss whose operands have this one.
inline DType reduced_dtype(DType dtype) { return autocasts(dtype) ? kFloat : dtype; }

/// `x` as an operand of something that autocast does in Float.
inline Tensor raised(const Tensor& x) {
  return x.defined() && autocasts(x.dtype()) ? x.to(kFloat) : x;
}

/// `x` as an operand of a dense product.
inline Tensor lowered(const Tensor& x) {
  return x.defined() && autocasts(x.dtype()) ? x.to(engine::autocast_dtype) : x;
}

}  // namespace lacuna::internal
