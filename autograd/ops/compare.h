#pragma once

/// \file
/// Comparisons and logical operations. Those that work element by element broadcast their operands.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Returns a Bool tensor that is true where `a` equals `b`. Tensors must be dense.
Tensor eq(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` differs from `b`. Tensors must be dense.
Tensor ne(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is less than `b`. Tensors must be dense.
Tensor lt(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is at most `b`. Tensors must be dense.
Tensor le(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is greater than `b`. Tensors must be dense.
Tensor gt(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is at least `b`. Tensors must be dense.
Tensor ge(const Operand& a, const Operand& b);

/// Returns a Bool tensor that is true where neither of two dense tensors is zero.
Tensor logical_and(const Tensor& a, const Tensor& b);
/// Returns a Bool tensor that is true where at least one of two dense tensors is not zero.
Tensor logical_or(const Tensor& a, const Tensor& b);
/// Returns a Bool tensor that is true where a dense tensor is zero.
Tensor logical_not(const Tensor& x);

/// Takes the elements of `a` where the Bool condition is true, and those of `b` elsewhere.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// Returns a copy of `x` with `value` where the Bool mask is true. The mask is broadcast to the
/// shape of `x`, and the result has the dtype of `x`.
Tensor masked_fill(const Tensor& x, const Tensor& mask, Scalar value);

/// Returns a Bool tensor that is true where `x` is NaN. A sparse tensor keeps its pattern.
Tensor isnan(const Tensor& x);
/// Returns a Bool tensor that is true where `x` is infinite. A sparse tensor keeps its pattern.
Tensor isinf(const Tensor& x);
/// Returns a Bool tensor that is true where a dense tensor is neither infinite nor NaN.
Tensor isfinite(const Tensor& x);

/// Whether two tensors, of any layouts, have the same shape and elements.
bool equal(const Tensor& a, const Tensor& b);

/// Returns a Bool tensor that is true where |a - b| ≤ atol + rtol·|b|, for dense tensors. With
/// `equal_nan`, NaN is close to NaN.
Tensor isclose(const Tensor& a, const Tensor& b, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);

/// Whether isclose() holds for all elements of two tensors of any layouts. Dense shapes broadcast.
bool allclose(const Tensor& a, const Tensor& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

/// Compares element by element; see eq().
inline Tensor operator==(const Operand& a, const Operand& b) { return eq(a, b); }
/// Compares element by element; see ne().
inline Tensor operator!=(const Operand& a, const Operand& b) { return ne(a, b); }
/// Compares element by element; see lt().
inline Tensor operator<(const Operand& a, const Operand& b) { return lt(a, b); }
/// Compares element by element; see le().
inline Tensor operator<=(const Operand& a, const Operand& b) { return le(a, b); }
/// Compares element by element; see gt().
inline Tensor operator>(const Operand& a, const Operand& b) { return gt(a, b); }
/// Compares element by element; see ge().
inline Tensor operator>=(const Operand& a, const Operand& b) { return ge(a, b); }
/// Computes logical_and() of two tensors, which must be Bool.
Tensor operator&(const Tensor& a, const Tensor& b);
/// Computes logical_or() of two tensors, which must be Bool.
Tensor operator|(const Tensor& a, const Tensor& b);
/// Computes logical_not() of a tensor, which must be Bool.
Tensor operator~(const Tensor& x);

}  // namespace lacuna
