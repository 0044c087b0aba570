#pragma once

#include <cstdint>

#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/record.h"

namespace lacuna::ops {

/// What the derivative of a function of one tensor is written in, beside the gradient.
enum class Uses : uint8_t { kNothing, kInput, kOutput };

/// The functor F of each element. It takes a sparse tensor if it keeps zero.
template <class F, Uses kUses, class Derivative>
Tensor unary(Op op, const Tensor& x, Derivative derivative) {
  if (x.is_sparse()) {
    if (F::apply(0.0) != 0) fail_would_fill(op.name, x);
    return x.with_values(unary<F, kUses>(op, x.values(), derivative));
  }
  if constexpr (kUses == Uses::kNothing) {
    return record(op, map<F>(op.name, x), wrt(x, derivative));
  } else if constexpr (kUses == Uses::kInput) {
    return record(op, map<F>(op.name, x), wrt(x, derivative, x));
  } else {
    return record(op, map<F>(op.name, x), wrt(x, derivative, kResult));
  }
}

}  // namespace lacuna::ops
