#pragma once

// Functions of each element. Those that keep zero take sparse tensors too, and keep the pattern.
// Those of real numbers turn integers into Float.

#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

Tensor neg(const Tensor& input);
Tensor abs(const Tensor& input);
Tensor sign(const Tensor& input);
Tensor square(const Tensor& input);
Tensor sqrt(const Tensor& input);
Tensor rsqrt(const Tensor& input);
Tensor exp(const Tensor& input);
Tensor log(const Tensor& input);
Tensor expm1(const Tensor& input);
Tensor log1p(const Tensor& input);
Tensor erf(const Tensor& input);
Tensor reciprocal(const Tensor& input);
Tensor floor(const Tensor& input);
Tensor ceil(const Tensor& input);
Tensor sin(const Tensor& input);
Tensor cos(const Tensor& input);

/// Limits each element to the bounds that are given, of which `max` wins. At a bound the gradient
/// is 0. A sparse tensor needs bounds that admit zero.
Tensor clamp(const Tensor& input, std::optional<Scalar> min,
             std::optional<Scalar> max = std::nullopt);
inline Tensor clamp_min(const Tensor& input, Scalar min) { return clamp(input, min); }
inline Tensor clamp_max(const Tensor& input, Scalar max) { return clamp(input, std::nullopt, max); }

}  // namespace lacuna
