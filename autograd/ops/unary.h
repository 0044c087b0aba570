#pragma once

/// \file
/// Functions of each element. Those that map zero to zero also take sparse tensors. Those with real
/// results, such as sqrt(), turn integers into Float.

#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Negates each element. A sparse tensor keeps its pattern, and a Bool one is an error.
Tensor neg(const Tensor& input);
/// Computes the absolute value of each element. A sparse tensor keeps its pattern.
Tensor abs(const Tensor& input);
/// Computes the sign of each element: -1, 0 or 1. A sparse tensor keeps its pattern.
Tensor sign(const Tensor& input);
/// Squares each element. A sparse tensor keeps its pattern.
Tensor square(const Tensor& input);
/// Computes the square root of each element. A sparse tensor keeps its pattern.
Tensor sqrt(const Tensor& input);
/// Computes the reciprocal of the square root of each element of a dense tensor.
Tensor rsqrt(const Tensor& input);
/// Computes the exponential of each element of a dense tensor.
Tensor exp(const Tensor& input);
/// Computes the natural logarithm of each element of a dense tensor.
Tensor log(const Tensor& input);
/// Computes the logarithm to base 2 of each element of a dense tensor.
Tensor log2(const Tensor& input);
/// Computes exp(x) - 1 for each element, accurately near zero. A sparse tensor keeps its pattern.
Tensor expm1(const Tensor& input);
/// Computes log(1 + x) for each element, accurately near zero. A sparse tensor keeps its pattern.
Tensor log1p(const Tensor& input);
/// Computes the error function of each element. A sparse tensor keeps its pattern.
Tensor erf(const Tensor& input);
/// Computes 1 / x for each element of a dense tensor.
Tensor reciprocal(const Tensor& input);
/// Rounds each element down to a whole number. A sparse tensor keeps its pattern.
Tensor floor(const Tensor& input);
/// Rounds each element up to a whole number. A sparse tensor keeps its pattern.
Tensor ceil(const Tensor& input);
/// Rounds each element to the nearest number with so many decimals, and a half to the even one. A
/// sparse tensor keeps its pattern.
Tensor round(const Tensor& input, int64_t decimals = 0);
/// Rounds each element toward zero. A sparse tensor keeps its pattern.
Tensor trunc(const Tensor& input);
/// Computes x - trunc(x) for each element. A sparse tensor keeps its pattern.
Tensor frac(const Tensor& input);

/// Replaces NaN and the two infinities by numbers. By default those are zero, and the largest and
/// lowest numbers of the dtype. What is replaced gets no gradient. A sparse tensor keeps its
/// pattern.
Tensor nan_to_num(const Tensor& input, std::optional<double> nan = std::nullopt,
                  std::optional<double> posinf = std::nullopt,
                  std::optional<double> neginf = std::nullopt);

/// Limits each element to the range from `min` to `max`, of which one may be left out. If `min` is
/// above `max`, the result is `max`. At a bound the gradient is 0. For a sparse tensor the range
/// must contain zero.
Tensor clamp(const Tensor& input, std::optional<Scalar> min,
             std::optional<Scalar> max = std::nullopt);
/// Raises the elements below `min` to it; see clamp().
inline Tensor clamp_min(const Tensor& input, Scalar min) { return clamp(input, min); }
/// Lowers the elements above `max` to it; see clamp().
inline Tensor clamp_max(const Tensor& input, Scalar max) { return clamp(input, std::nullopt, max); }

}  // namespace lacuna
