#pragma once

// Arithmetic broadcasts and promotes types, and either side may be a C++ number. With sparse
// operands:
//
//   sparse ± dense                    dense
//   sparse ± sparse                   the union of the patterns
//   sparse × dense, sparse ÷ dense    the sparse one's pattern
//   sparse × sparse                   the intersection
//
// A sparse result has the layout of the first sparse operand. What would fill a sparse tensor, such
// as adding a number to it or dividing by it, is an error.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// a + alpha·b and a - alpha·b.
Tensor add(const Operand& a, const Operand& b, Scalar alpha = 1);
Tensor sub(const Operand& a, const Operand& b, Scalar alpha = 1);
Tensor mul(const Operand& a, const Operand& b);
/// True division: integers give Float.
Tensor div(const Operand& a, const Operand& b);
/// A sparse base takes a positive number as the exponent.
Tensor pow(const Operand& base, const Operand& exponent);

/// NaN wins, and a tie shares the gradient evenly.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);

inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return div(a, b); }
inline Tensor operator-(const Tensor& x) { return x.neg(); }

}  // namespace lacuna
