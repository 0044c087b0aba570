#pragma once

/// \file
/// The types of a tensor's elements.

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>

#include "lacuna/tensor/support/portable.h"
#include "lacuna/tensor/types/half.h"

namespace lacuna {

/// The types of a tensor's elements, in the order in which they promote.
enum class DType : uint8_t {
  kBool,      ///< `bool`.
  kByte,      ///< `uint8_t`.
  kChar,      ///< `int8_t`.
  kShort,     ///< `int16_t`.
  kInt,       ///< `int32_t`.
  kLong,      ///< `int64_t`.
  kHalf,      ///< IEEE binary16, stored as Half.
  kBFloat16,  ///< The upper 16 bits of a float, stored as BFloat16.
  kFloat,     ///< `float`.
  kDouble,    ///< `double`.
};
using enum DType;

/// libtorch's name for DType.
using Dtype = DType;
/// libtorch's other name for DType.
using ScalarType = DType;
/// Another name for kByte.
inline constexpr DType kUInt8 = kByte;
/// Another name for kChar.
inline constexpr DType kInt8 = kChar;
/// Another name for kShort.
inline constexpr DType kInt16 = kShort;
/// Another name for kInt.
inline constexpr DType kInt32 = kInt;
/// Another name for kLong.
inline constexpr DType kInt64 = kLong;
/// Another name for kHalf.
inline constexpr DType kFloat16 = kHalf;
/// Another name for kFloat.
inline constexpr DType kFloat32 = kFloat;
/// Another name for kDouble.
inline constexpr DType kFloat64 = kDouble;

/// \cond INTERNAL
/// Calls `visitor(T{})` with the C++ type of a dtype.
template <class Visitor>
LACUNA_PORTABLE constexpr auto visit_dtype(DType dtype, const Visitor& visitor) {
  // clang-format off
  switch (dtype) {
    case kBool: return visitor(bool{});
    case kByte: return visitor(uint8_t{});
    case kChar: return visitor(int8_t{});
    case kShort: return visitor(int16_t{});
    case kInt: return visitor(int32_t{});
    case kLong: return visitor(int64_t{});
    case kHalf: return visitor(Half{});
    case kBFloat16: return visitor(BFloat16{});
    case kFloat: return visitor(float{});
    default: return visitor(double{});
  }
  // clang-format on
}
/// \endcond

/// One of the two 16-bit floating-point types, Half and BFloat16.
template <class T>
concept HalfType = std::same_as<T, Half> || std::same_as<T, BFloat16>;

/// A C++ type that converts to and from every dtype.
template <class T>
concept Number = std::is_arithmetic_v<T> || HalfType<T>;

/// The dtype whose elements are laid out as T.
template <Number T>
inline constexpr DType kDTypeOf = [] {
  if (std::same_as<T, bool>) return kBool;
  if (std::same_as<T, uint8_t>) return kByte;
  if (std::same_as<T, Half>) return kHalf;
  if (std::same_as<T, BFloat16>) return kBFloat16;
  if (std::same_as<T, float>) return kFloat;
  if (std::same_as<T, double>) return kDouble;
  if (!std::signed_integral<T>) throw "no dtype is laid out as this type";
  return sizeof(T) == 1 ? kChar : sizeof(T) == 2 ? kShort : sizeof(T) == 4 ? kInt : kLong;
}();

/// Returns the size of one element in bytes.
LACUNA_PORTABLE constexpr int64_t element_size(DType dtype) {
  // A digit for each dtype, from the last to the first: no branch, and no table in a GPU's memory.
  return 0x8422842111 >> 4 * static_cast<int>(dtype) & 15;
}

/// Whether a dtype is Half, BFloat16, Float or Double.
constexpr bool is_floating_point(DType dtype) { return dtype >= kHalf; }
/// Whether a dtype is Half or BFloat16.
constexpr bool is_half_type(DType dtype) { return dtype == kHalf || dtype == kBFloat16; }
/// \cond INTERNAL
constexpr bool is_narrow_integer(DType dtype) { return dtype > kBool && dtype < kLong; }
/// \endcond
/// Whether a dtype can hold negative numbers.
constexpr bool is_signed(DType dtype) { return dtype > kByte; }

/// \cond INTERNAL
/// The type in which kernels work on a dtype: float, double or int64_t.
constexpr DType compute_dtype(DType dtype) {
  if (!is_floating_point(dtype)) return kLong;
  return dtype == kDouble ? kDouble : kFloat;
}

/// Calls `visitor(T{})` with the compute type of a dtype.
template <class Visitor>
auto visit_compute_dtype(DType dtype, const Visitor& visitor) {
  if (!is_floating_point(dtype)) return visitor(int64_t{});
  return dtype == kDouble ? visitor(double{}) : visitor(float{});
}

/// Calls `visitor(T{})` with the compute type of a floating dtype.
template <class Visitor>
auto visit_floating_dtype(DType dtype, const Visitor& visitor) {
  return dtype == kDouble ? visitor(double{}) : visitor(float{});
}

/// The accumulator type in which a long sequential sum of T stays accurate.
template <class T>
using LongSum = std::conditional_t<std::floating_point<T>, double, T>;
/// \endcond

/// Returns the dtype of a result whose operands have dtypes `a` and `b`. It is the later of the
/// two, except that Byte with Char gives Short, and Half with BFloat16 gives Float.
constexpr DType promote_types(DType a, DType b) {
  const DType low = a < b ? a : b;
  const DType high = a < b ? b : a;
  if (low == kByte && high == kChar) return kShort;
  if (low == kHalf && high == kBFloat16) return kFloat;
  return high;
}

/// Whether an in-place operation may write a result of dtype `from` to a tensor of dtype `to`.
/// Floating-point results cannot go to integers, and only Bool results can go to Bool.
constexpr bool can_cast(DType from, DType to) {
  return (is_floating_point(to) || !is_floating_point(from)) && (to != kBool || from == kBool);
}

/// \cond INTERNAL
/// Converts an element. A real that no 64-bit integer holds saturates, and NaN becomes 0.
template <Number To, Number From>
LACUNA_PORTABLE To convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (HalfType<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (HalfType<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    if (value > From(-0x1p63) && value < From(0x1p63)) {
      return static_cast<To>(static_cast<int64_t>(value));
    }
    return static_cast<To>(value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0);
  } else {
    return static_cast<To>(value);
  }
}
/// \endcond

/// Prints the name of a dtype, such as "Float".
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace lacuna
