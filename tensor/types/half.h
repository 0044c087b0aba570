#pragma once

#include <cstdint>
#include <cstring>

#include "lacuna/tensor/support/portable.h"

namespace lacuna {

/// std::bit_cast, for CUDA threads too.
template <class To, class From>
LACUNA_PORTABLE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// IEEE binary16, for storage: arithmetic happens in float. Conversion rounds to nearest even.
struct Half {
  Half() = default;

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

  LACUNA_PORTABLE operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t word = (magnitude << 13) + kBiasGap;
    if (magnitude >= 0x7c00U) word += kBiasGap;
    if (magnitude < 0x400U) word = same_bits<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return same_bits<float>(word | (bits & 0x8000U) << 16);
  }

  uint16_t bits;

 private:
  static constexpr uint32_t kBiasGap = (127U - 15U) << 23;
};

/// The upper half of a float, for storage. Conversion rounds to nearest even.
struct BFloat16 {
  BFloat16() = default;

  LACUNA_PORTABLE BFloat16(float value) {
    const auto word = same_bits<uint32_t>(value);
    const uint32_t rounded = word + 0x7fffU + (word >> 16 & 1U);
    const auto nan =
        static_cast<uint32_t>(-int32_t{value != value});  // NOLINT(misc-redundant-expression)
    bits = static_cast<uint16_t>(((rounded & ~nan) | (0x7fc00000U & nan)) >> 16);
  }

  LACUNA_PORTABLE operator float() const { return same_bits<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

}  // namespace lacuna
