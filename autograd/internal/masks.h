#pragma once

// What derivatives need to treat −∞ as a mask, and to round a half type only once.

#include "lacuna/autograd/internal/record.h"

namespace lacuna::internal {

/// `x`, in Float if it has a half type.
inline Tensor unrounded(const Tensor& x) {
  return x.defined() && is_half_type(x.dtype()) ? x.to(kFloat) : x;
}

/// `x`, with 1 for each infinity whose weight is zero, so that a formula in the two gives zero
/// instead of NaN.
Tensor defused(const Tensor& weight, const Tensor& x);

/// weight × x, where zero times infinity is zero. A sparse weight has the shape of the result.
Tensor weigh(const Tensor& weight, const Tensor& x);

/// The gradient `g`, with zeros where `x` is masked.
Tensor unmasked(const Tensor& g, const Tensor& x);

/// `x` itself, through whose masked elements no gradient passes.
Tensor stop_at_masks(const char* op, const Tensor& x);

/// Wraps an elementwise derivative that takes several steps, so that it computes in Float for a
/// half type and, while it is recorded, sees its saved tensors defused.
template <class Derivative>
auto in_steps(Derivative derivative) {
  return [derivative](Grad g, const auto&... saved) -> Tensor {
    if (!GradMode::is_enabled()) return derivative(unrounded(g), unrounded(saved)...);
    return derivative(unrounded(g), defused(g, unrounded(saved))...);
  };
}

/// A derivative in one pass of the functor F, or as `composed` when it must be recorded itself.
/// Both take the gradient and the other inputs.
template <class F, class Composed, class... Tensors>
Tensor fused(const Composed& composed, Grad g, const Tensors&... inputs) {
  if (GradMode::is_enabled() || g.is_sparse()) return in_steps(composed)(g, inputs...);
  return Tensor(map<F>("backward", g, inputs...));
}

}  // namespace lacuna::internal
