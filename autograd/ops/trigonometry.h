#pragma once

/// \file
/// Trigonometric and hyperbolic functions of each element, in radians. Integers give Float. tanh()
/// is among the activations.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the sine of each element. A sparse tensor keeps its pattern.
Tensor sin(const Tensor& input);
/// Computes the cosine of each element of a dense tensor.
Tensor cos(const Tensor& input);
/// Computes the tangent of each element. A sparse tensor keeps its pattern.
Tensor tan(const Tensor& input);
/// Computes the arc sine of each element. A sparse tensor keeps its pattern.
Tensor asin(const Tensor& input);
/// Computes the arc cosine of each element of a dense tensor.
Tensor acos(const Tensor& input);
/// Computes the arc tangent of each element. A sparse tensor keeps its pattern.
Tensor atan(const Tensor& input);
/// Computes the hyperbolic sine of each element. A sparse tensor keeps its pattern.
Tensor sinh(const Tensor& input);
/// Computes the hyperbolic cosine of each element of a dense tensor.
Tensor cosh(const Tensor& input);
/// Computes the inverse hyperbolic sine of each element. A sparse tensor keeps its pattern.
Tensor asinh(const Tensor& input);
/// Computes the inverse hyperbolic cosine of each element of a dense tensor.
Tensor acosh(const Tensor& input);
/// Computes the inverse hyperbolic tangent of each element. A sparse tensor keeps its pattern.
Tensor atanh(const Tensor& input);

/// Computes the angle of each point (x, y), from -π to π. Two sparse tensors give the union of
/// their patterns. At the origin the gradient is zero.
Tensor atan2(const Tensor& y, const Tensor& x);

}  // namespace lacuna
