#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>

#include "lacuna/tensor/support/portable.h"
#include "lacuna/tensor/types/half.h"

namespace lacuna {

/// Element types, in the order in which they promote.
enum class DType : uint8_t {
  kBool,
  kByte,
  kChar,
  kShort,
  kInt,
  kLong,
  kHalf,
  kBFloat16,
  kFloat,
  kDouble,
};
using enum DType;

// libtorch's other names for the same things.
using Dtype = DType;
using ScalarType = DType;
inline constexpr DType kUInt8 = kByte;
inline constexpr DType kInt8 = kChar;
inline constexpr DType kInt16 = kShort;
inline constexpr DType kInt32 = kInt;
inline constexpr DType kInt64 = kLong;
inline constexpr DType kFloat16 = kHalf;
inline constexpr DType kFloat32 = kFloat;
inline constexpr DType kFloat64 = kDouble;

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

LACUNA_PORTABLE constexpr int64_t element_size(DType dtype) {
  // A digit for each dtype, from the last to the first: no branch, and no table in a GPU's memory.
  return 0x8422842111 >> 4 * static_cast<int>(dtype) & 15;
}

constexpr bool is_floating_point(DType dtype) { return dtype >= kHalf; }
constexpr bool is_half_type(DType dtype) { return dtype == kHalf || dtype == kBFloat16; }
constexpr bool is_narrow_integer(DType dtype) { return dtype > kBool && dtype < kLong; }
constexpr bool is_signed(DType dtype) { return dtype > kByte; }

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

/// The type in which a long sum of a compute type is accurate even when taken in order.
template <class T>
using LongSum = std::conditional_t<std::floating_point<T>, double, T>;

/// The narrowest dtype that can stand for both.
constexpr DType promote_types(DType a, DType b) {
  const DType low = a < b ? a : b;
  const DType high = a < b ? b : a;
  if (low == kByte && high == kChar) return kShort;
  if (low == kHalf && high == kBFloat16) return kFloat;
  return high;
}

/// Whether a result may be written in place into another dtype: never into a lower kind of number.
constexpr bool can_cast(DType from, DType to) {
  return (is_floating_point(to) || !is_floating_point(from)) && (to != kBool || from == kBool);
}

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

std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace lacuna
