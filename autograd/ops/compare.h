#pragma once

/// \file
/// Comparisons and logical operations. Those that work element by element broadcast their operands.
///
/// A sparse operand gives a sparse result if the answer is false wherever nothing is stored, as in
/// `s > 0` or `s != t`. If it would be true there, as in `s == 0`, that is an error. Beside a dense
/// tensor of the result's shape, the result is dense.

#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Returns a Bool tensor that is true where `a` equals `b`.
Tensor eq(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` differs from `b`.
Tensor ne(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is less than `b`.
Tensor lt(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is at most `b`.
Tensor le(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is greater than `b`.
Tensor gt(const Operand& a, const Operand& b);
/// Returns a Bool tensor that is true where `a` is at least `b`.
Tensor ge(const Operand& a, const Operand& b);

/// Returns a Bool tensor that is true where neither of two tensors is zero.
Tensor logical_and(const Tensor& a, const Tensor& b);
/// Returns a Bool tensor that is true where at least one of two tensors is not zero.
Tensor logical_or(const Tensor& a, const Tensor& b);
/// Returns a Bool tensor that is true where exactly one of two tensors is not zero.
Tensor logical_xor(const Tensor& a, const Tensor& b);
/// Returns a Bool tensor that is true where a dense tensor is zero.
Tensor logical_not(const Tensor& x);

/// Takes the elements of `a` where the Bool condition is true, and those of `b` elsewhere.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// Returns a copy of `x` with `value` where the Bool mask is true. The mask is broadcast to the
/// shape of `x`, and the result has the dtype of `x`. A sparse `x` takes only 0, and keeps its
/// pattern.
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

}  // namespace lacuna
