#pragma once

#include <cstdint>

#include "lacuna/tensor/types/dtype.h"

namespace lacuna::fn {

/// Rounds a float to one of its two neighbours in a half type, the nearer one more often, so that
/// the expected result is the float itself. The choice is a function of the seed and the position.
/// It has no branch, so that the compiler can vectorise a loop over it.
LACUNA_PORTABLE float round_stochastically(float x, DType dtype, uint32_t seed, int64_t position) {
  // MurmurHash3's finaliser.
  uint32_t noise = static_cast<uint32_t>(position) * 0x9E3779B9U ^ seed;
  noise = (noise ^ noise >> 16) * 0x85EBCA6BU;
  noise = (noise ^ noise >> 13) * 0xC2B2AE35U;
  noise ^= noise >> 16;

  const bool is_half = dtype == kHalf;
  const uint32_t dropped = is_half ? 0x1FFFU : 0xFFFFU;
  const uint32_t smallest_normal = is_half ? same_bits<uint32_t>(0x1p-14F) : 0;
  const uint32_t largest = is_half ? same_bits<uint32_t>(65504.0F) : 0x7F7F0000U;
  const auto all_ones_if = [](bool condition) { return -static_cast<uint32_t>(condition); };

  // Subnormal halves are spaced like the smallest normal ones, so they are rounded among those.
  const auto bits = same_bits<uint32_t>(x);
  const uint32_t magnitude = bits & 0x7FFFFFFFU;
  const auto lift = same_bits<float>(smallest_normal & all_ones_if(magnitude < smallest_normal));
  const uint32_t lifted =
      same_bits<uint32_t>(same_bits<float>(magnitude) + lift) + (noise & dropped);
  const auto rounded = same_bits<uint32_t>(same_bits<float>(lifted & ~dropped) - lift);
  const uint32_t in_range = all_ones_if(magnitude < largest);
  return same_bits<float>((bits & ~(in_range >> 1)) | (rounded & in_range));
}

}  // namespace lacuna::fn
