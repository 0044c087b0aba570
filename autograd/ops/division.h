#pragma once

/// \file
/// Division with a remainder, which for integers is exact in all 64 bits. It broadcasts and
/// promotes types, and either side may be a C++ number.
///
/// Dividing integers by zero is an error. A sparse dividend keeps its pattern, and a sparse divisor
/// is an error.

#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the remainder that has the sign of `b`, as Python's `%` does.
Tensor remainder(const Operand& a, const Operand& b);
/// Computes the remainder that has the sign of `a`, as `std::fmod` and the `%` of C++ integers do.
Tensor fmod(const Operand& a, const Operand& b);
/// Divides and rounds down, so that `floor_divide(a, b) * b + remainder(a, b)` is `a`. Its gradient
/// is zero.
Tensor floor_divide(const Operand& a, const Operand& b);
/// Divides and rounds to a whole number: down if `rounding_mode` is "floor", and toward zero if it
/// is "trunc".
Tensor div(const Operand& a, const Operand& b, std::string_view rounding_mode);

/// Computes remainder(), so `ids % n` is never negative for a positive `n`.
inline Tensor operator%(const Operand& a, const Operand& b) { return remainder(a, b); }

}  // namespace lacuna
