#pragma once

/// \file
/// Operations on the bits of integers and Bool. They broadcast and promote types, and either side
/// may be a C++ number.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Keeps the bits that are set in both operands. Beside a dense operand, a sparse one keeps its
/// pattern.
Tensor bitwise_and(const Operand& a, const Operand& b);
/// Keeps the bits that are set in either operand. Two sparse tensors give the union of their
/// patterns.
Tensor bitwise_or(const Operand& a, const Operand& b);
/// Keeps the bits that are set in exactly one operand. Two sparse tensors give the union of their
/// patterns.
Tensor bitwise_xor(const Operand& a, const Operand& b);
/// Shifts the bits of `a` left by `b` places. A shift that is negative or wider than the dtype
/// gives 0. A sparse `a` keeps its pattern.
Tensor bitwise_left_shift(const Operand& a, const Operand& b);
/// Shifts the bits of `a` right by `b` places, keeping its sign. A shift that is negative or wider
/// than the dtype gives 0 or -1. A sparse `a` keeps its pattern.
Tensor bitwise_right_shift(const Operand& a, const Operand& b);
/// Flips every bit of a dense tensor. For Bool this is logical_not().
Tensor bitwise_not(const Tensor& x);

/// Computes bitwise_and().
inline Tensor operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
/// Computes bitwise_or().
inline Tensor operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
/// Computes bitwise_xor().
inline Tensor operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
/// Computes bitwise_left_shift().
inline Tensor operator<<(const Operand& a, const Operand& b) { return bitwise_left_shift(a, b); }
/// Computes bitwise_right_shift().
inline Tensor operator>>(const Operand& a, const Operand& b) { return bitwise_right_shift(a, b); }
/// Computes bitwise_not().
inline Tensor operator~(const Tensor& x) { return bitwise_not(x); }

}  // namespace lacuna
