#pragma once

/// \file
/// The 16-bit floating-point element types.

#include <cstdint>
#include <cstring>

#include "lacuna/tensor/support/portable.h"

namespace lacuna {

/// \cond INTERNAL
/// std::bit_cast, for CUDA threads too.
template <class To, class From>
LACUNA_PORTABLE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
/// \endcond

/// An IEEE binary16 number. It is only for storage: arithmetic on it happens in float.
struct Half {
  /// Leaves the number uninitialised, as a float would be.
  Half() = default;

  /// Rounds a float to the nearest Half, with ties to even.
  LACUNA_PORTABLE Half(float value) {
    const auto word = same_bits<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffffU;
    uint32_t rounded = 0;
    if (magnitude > 0x7f800000U) {
      rounded = 0x7e00U;  // NaN
    } else if (magnitude >= same_bits<uint32_t>(65520.0F)) {
      rounded = 0x7c00U;  // infinity
    } else if (magnitude < same_bits<uint32_t>(0x1p-14F)) {
      // Floats just above 1/2 are spaced like subnormal halves, so the addition does the rounding.
      rounded = same_bits<uint32_t>(same_bits<float>(magnitude) + 0.5F) & 0x7ffU;
    } else {
      rounded = (magnitude - kBiasGap + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    }
    bits = static_cast<uint16_t>((word >> 16 & 0x8000U) | rounded);
  }

  /// Converts to float, exactly.
  LACUNA_PORTABLE operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t word = (magnitude << 13) + kBiasGap;
    if (magnitude >= 0x7c00U) word += kBiasGap;
    if (magnitude < 0x400U) word = same_bits<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return same_bits<float>(word | (bits & 0x8000U) << 16);
  }

  /// The sign bit, 5 bits of exponent and 10 of fraction.
  uint16_t bits;

 private:
  static constexpr uint32_t kBiasGap = (127U - 15U) << 23;
};

/// A bfloat16 number, which is the upper 16 bits of a float. It is only for storage: arithmetic on
/// it happens in float.
struct BFloat16 {
  /// Leaves the number uninitialised, as a float would be.
  BFloat16() = default;

  /// Rounds a float to the nearest BFloat16, with ties to even.
  LACUNA_PORTABLE BFloat16(float value) {
    const auto word = same_bits<uint32_t>(value);
    const uint32_t rounded = word + 0x7fffU + (word >> 16 & 1U);
    const auto nan =
        static_cast<uint32_t>(-int32_t{value != value});  // NOLINT(misc-redundant-expression)
    bits = static_cast<uint16_t>(((rounded & ~nan) | (0x7fc00000U & nan)) >> 16);
  }

  /// Converts to float, exactly.
  LACUNA_PORTABLE operator float() const { return same_bits<float>(uint32_t{bits} << 16); }

  /// The sign bit, 8 bits of exponent and 7 of fraction.
  uint16_t bits;
};

}  // namespace lacuna
