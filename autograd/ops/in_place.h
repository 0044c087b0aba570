#pragma once

/// \file
/// In-place operations, which never change a tensor's shape, dtype or layout.
///
/// They write to the tensor's memory when grad mode is off or no operand requires a gradient.
/// Otherwise they compute and record a new tensor, and make the handle refer to it. Nothing else
/// would see that change, so it is an error for a leaf that requires a gradient, for a view, for
/// borrowed memory, and for a tensor that has other handles or views. The same rule applies to a
/// sparse tensor whose pattern would change.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Adds to `x` in place; see Tensor::add_().
inline const Tensor& operator+=(const Tensor& x, const Operand& other) { return x.add_(other); }
/// Subtracts from `x` in place; see Tensor::sub_().
inline const Tensor& operator-=(const Tensor& x, const Operand& other) { return x.sub_(other); }
/// Multiplies `x` in place; see Tensor::mul_().
inline const Tensor& operator*=(const Tensor& x, const Operand& other) { return x.mul_(other); }
/// Divides `x` in place; see Tensor::div_().
inline const Tensor& operator/=(const Tensor& x, const Operand& other) { return x.div_(other); }

}  // namespace lacuna
