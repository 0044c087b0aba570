#pragma once

#include <cstdint>
#include <cstring>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::fn {

/// SplitMix64's output function (Steele, Lea and Flood, 2014), of a word and its position.
LACUNA_PORTABLE uint64_t hash(uint64_t word, uint64_t position) {
  word += (position + 1) * 0x9E3779B97F4A7C15U;
  word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9U;
  word = (word ^ word >> 27) * 0x94D049BB133111EBU;
  return word ^ word >> 31;
}

/// Sums the hashes of `run` words of some memory. The last word may be cut short.
struct HashWords {
  int64_t* out;
  const std::byte* data;
  int64_t bytes;
  int64_t run = 128;

  LACUNA_PORTABLE void operator()(int64_t number) const {
    uint64_t total = 0;
    const auto add = [&](int64_t i, size_t size) {
      uint64_t word = 0;
      memcpy(&word, data + 8 * i, size);
      total += hash(word, i);
    };
    const int64_t end = smaller(bytes / 8, (number + 1) * run);
    for (int64_t i = number * run; i < end; ++i) add(i, 8);
    if (end < (number + 1) * run && bytes % 8 != 0) add(end, bytes % 8);
    out[number] = static_cast<int64_t>(total);
  }
};

}  // namespace lacuna::fn
