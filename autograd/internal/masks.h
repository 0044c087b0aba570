#pragma once

// Helpers with which derivatives treat −∞ as a mask, and round Half and BFloat16 only once.

#include "lacuna/autograd/internal/record.h"

namespace lacuna::internal {

/// `x`, in Float if it has a half type.
inline Tensor unrounded(const Tensor& x) {
  return x.defined() && is_half_type(x.dtype()) ? x.to(kFloat) : x;
}

/// Replaces each infinity in `x` whose weight is zero by 1, so that multiplying by the weight gives
/// zero instead of NaN.
Tensor defused(const Tensor& weight, const Tensor& x);

/// weight × x, where zero times infinity is zero. A sparse weight has the shape of the result.
Tensor weigh(const Tensor& weight, const Tensor& x);

/// weight / x for a dense weight, where zero over zero is zero.
Tensor weigh_inversely(const Tensor& weight, const Tensor& x);

/// The gradient `g`, with zeros where `x` is masked (is −∞).
Tensor unmasked(const Tensor& g, const Tensor& x);

/// Returns `x`, recorded so that its masked elements pass on no gradient.
Tensor stop_at_masks(const char* op, const Tensor& x);

/// Wraps an elementwise derivative that is composed of several operations. It then computes in
/// Float for a half type and, if it is being recorded, gets its saved tensors through `defused`.
template <class Derivative>
auto in_steps(Derivative derivative) {
  return [derivative](Grad g, const auto&... saved) -> Tensor {
    if (!GradMode::is_enabled()) return derivative(unrounded(g), unrounded(saved)...);
    return derivative(unrounded(g), defused(g, unrounded(saved))...);
  };
}

/// Computes a derivative with the fused kernel F, or with the differentiable operations of
/// `composed` if it must be recorded itself. Both take the gradient and the other inputs.
template <class F, class Composed, class... Tensors>
Tensor fused(const Composed& composed, Grad g, const Tensors&... inputs) {
  if (GradMode::is_enabled() || g.is_sparse()) return in_steps(composed)(g, inputs...);
  return Tensor(map<F>("backward", g, inputs...));
}

}  // namespace lacuna::internal
