#pragma once

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Comparisons of dense tensors broadcast, and give Bool.
Tensor eq(const Operand& a, const Operand& b);
Tensor ne(const Operand& a, const Operand& b);
Tensor lt(const Operand& a, const Operand& b);
Tensor le(const Operand& a, const Operand& b);
Tensor gt(const Operand& a, const Operand& b);
Tensor ge(const Operand& a, const Operand& b);

/// These take anything but zero as true. Their operators are for Bool tensors alone.
Tensor logical_and(const Tensor& a, const Tensor& b);
Tensor logical_or(const Tensor& a, const Tensor& b);
Tensor logical_not(const Tensor& x);

/// `a` where the Bool condition holds, else `b`.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// `x`, with `value` where the Bool mask holds. The mask broadcasts to `x`, whose dtype is kept.
Tensor masked_fill(const Tensor& x, const Tensor& mask, Scalar value);

/// Of a sparse tensor, `isnan` and `isinf` are sparse.
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);

/// Whether two tensors, of any layouts, have the same shape and elements.
bool equal(const Tensor& a, const Tensor& b);

/// Where |a - b| <= atol + rtol·|b|, for dense tensors.
Tensor isclose(const Tensor& a, const Tensor& b, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);

/// Whether that holds everywhere, for any layouts. Dense shapes broadcast.
bool allclose(const Tensor& a, const Tensor& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

inline Tensor operator==(const Operand& a, const Operand& b) { return eq(a, b); }
inline Tensor operator!=(const Operand& a, const Operand& b) { return ne(a, b); }
inline Tensor operator<(const Operand& a, const Operand& b) { return lt(a, b); }
inline Tensor operator<=(const Operand& a, const Operand& b) { return le(a, b); }
inline Tensor operator>(const Operand& a, const Operand& b) { return gt(a, b); }
inline Tensor operator>=(const Operand& a, const Operand& b) { return ge(a, b); }
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator~(const Tensor& x);

}  // namespace lacuna
