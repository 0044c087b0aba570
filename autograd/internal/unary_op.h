#pragma once

#include <cstdint>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"

namespace lacuna::internal {

/// Which tensor the derivative of a unary function needs beside the gradient.
enum class Uses : uint8_t { kNothing, kInput, kOutput };

/// Applies and records the elementwise functor F, with any scalar settings. A sparse tensor is
/// accepted if F maps zero to zero.
template <class F, Uses kUses, class Derivative, std::same_as<double>... Settings>
Tensor unary(Op op, const Tensor& x, Derivative derivative, Settings... settings) {
  if (x.is_sparse()) {
    if (F::apply(0.0, settings...) != 0) fail_would_fill(op.name, x);
    return x.with_values(unary<F, kUses>(op, x.values(), derivative, settings...));
  }
  DenseTensor y = map<F>(op.name, x, *Operand(settings)...);
  if constexpr (kUses == Uses::kNothing) {
    return record(op, std::move(y), wrt(x, derivative));
  } else if constexpr (kUses == Uses::kInput) {
    return record(op, std::move(y), wrt(x, derivative, x));
  } else {
    return record(op, std::move(y), wrt(x, derivative, kResult));
  }
}

/// Makes a derivative for `unary` from the fused kernel F, which takes the gradient, the saved
/// tensor and any settings.
template <class F, class Composed, std::same_as<double>... Settings>
auto by_functor(Composed composed, Settings... settings) {
  return [=](Grad g, Saved x) {
    return fused<F>([&](Grad g_, Saved x_, const auto&...) { return composed(g_, x_); }, g, x,
                    *Operand(settings)...);
  };
}

}  // namespace lacuna::internal
