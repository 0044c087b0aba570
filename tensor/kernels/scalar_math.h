#pragma once

// The functions that functors are written in, for single numbers. tensor/cpu/simd/lanes.h has the
// same ones for SIMD vectors.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "lacuna/tensor/support/portable.h"

namespace lacuna::fn {

using std::abs, std::atan2, std::copysign, std::cos, std::erf, std::exp, std::expm1, std::floor,
    std::log, std::log1p, std::log2, std::rint, std::sin, std::sqrt, std::tanh;

template <class T>
LACUNA_PORTABLE T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

template <std::floating_point T>
LACUNA_PORTABLE T multiply_add(T a, T b, T c) {
  return std::fma(a, b, c);
}

template <class T>
LACUNA_PORTABLE bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// Propagates NaN. Only the test of `b` is a branch, so that a reduction into `a` has no branch
/// that depends on the running value.
template <class T>
  requires std::is_arithmetic_v<T>
LACUNA_PORTABLE T maximum(T a, T b) {
  return is_nan(b) ? b : a < b ? b : a;
}

template <class T>
  requires std::is_arithmetic_v<T>
LACUNA_PORTABLE T minimum(T a, T b) {
  return is_nan(b) ? b : b < a ? b : a;
}

template <std::floating_point T>
LACUNA_PORTABLE T power(T base, T exponent) {
  return std::pow(base, exponent);
}

LACUNA_PORTABLE int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

/// The remainder that has the sign of `a`.
template <std::floating_point T>
LACUNA_PORTABLE T modulo(T a, T b) {
  return std::fmod(a, b);
}

// These two avoid the divisions on which a processor traps. The operations report a zero divisor.
LACUNA_PORTABLE int64_t modulo(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }
LACUNA_PORTABLE int64_t quotient(int64_t a, int64_t b) {
  return b == 0 || b == -1 ? static_cast<int64_t>(static_cast<uint64_t>(a) * b) : a / b;
}

// A count that is negative or too large shifts every bit out.
LACUNA_PORTABLE int64_t shift_left(int64_t x, int64_t count) {
  return static_cast<uint64_t>(count) < 64 ? x << count : 0;
}
LACUNA_PORTABLE int64_t shift_right(int64_t x, int64_t count) {
  return x >> (static_cast<uint64_t>(count) < 64 ? count : 63);
}

}  // namespace lacuna::fn
