#pragma once

/// \file
/// Elementwise arithmetic. It broadcasts and promotes types, and either side may be a C++ number.
/// Sparse operands give these results:
///
///     sparse ± dense                    dense
///     sparse ± sparse                   the union of the patterns
///     sparse × dense, sparse ÷ dense    the sparse one's pattern
///     sparse × sparse                   the intersection
///     maximum, minimum                  the union of the patterns
///
/// A sparse result has the layout of the first sparse operand. What would fill a sparse tensor,
/// such as adding a number to it or dividing by it, is an error.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes a + alpha·b, element by element. The sum of two sparse tensors has the union of their
/// patterns; that of a sparse and a dense one is dense.
Tensor add(const Operand& a, const Operand& b, Scalar alpha = 1);
/// Computes a - alpha·b, element by element. Sparse operands behave as in add(). Two Bool tensors
/// cannot be subtracted.
Tensor sub(const Operand& a, const Operand& b, Scalar alpha = 1);
/// Multiplies element by element. The product of a sparse and a dense tensor has the sparse one's
/// pattern; that of two sparse ones has the intersection of their patterns.
Tensor mul(const Operand& a, const Operand& b);
/// Divides element by element, so that integers give Float. A sparse dividend keeps its pattern,
/// and a sparse divisor is an error.
Tensor div(const Operand& a, const Operand& b);
/// Raises each element of `base` to the power `exponent`. If the base is sparse, the exponent must
/// be a positive C++ number.
Tensor pow(const Operand& base, const Operand& exponent);

/// Takes the larger of each pair of elements. The result is NaN if either is, and equal elements
/// share the gradient evenly.
Tensor maximum(const Operand& a, const Operand& b);
/// Takes the smaller of each pair of elements. The result is NaN if either is, and equal elements
/// share the gradient evenly.
Tensor minimum(const Operand& a, const Operand& b);

/// Computes log(exp(a) + exp(b)) of dense tensors, without overflow.
Tensor logaddexp(const Tensor& a, const Tensor& b);
/// Interpolates linearly, as start + weight·(end - start). The result is sparse if both ends are.
Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight);

/// Adds element by element; see add().
inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
/// Subtracts element by element; see sub().
inline Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b); }
/// Multiplies element by element; see mul().
inline Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b); }
/// Divides element by element; see div().
inline Tensor operator/(const Operand& a, const Operand& b) { return div(a, b); }
/// Negates each element; see neg().
inline Tensor operator-(const Tensor& x) { return x.neg(); }

}  // namespace lacuna
