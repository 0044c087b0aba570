#pragma once

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/support/portable.h"

namespace lacuna {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011): a keyed function from a block's number
/// to four random words.
struct Philox {
  struct Block {
    uint32_t words[4];
  };

  /// How many elements of T one block yields.
  template <class T>
  static constexpr int kPerBlock = sizeof(Block) / sizeof(T);

  uint64_t seed;
  uint64_t first_block;

  LACUNA_PORTABLE Block block(int64_t number) const {
    const uint64_t counter = first_block + number;
    Block state = {{low(counter), high(counter), 0, 0}};
    uint32_t key0 = low(seed);
    uint32_t key1 = high(seed);
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53U} * state.words[0];
      const uint64_t second = uint64_t{0xCD9E8D57U} * state.words[2];
      state = {{high(second) ^ state.words[1] ^ key0, low(second),
                high(first) ^ state.words[3] ^ key1, low(first)}};
      key0 += 0x9E3779B9U;
      key1 += 0xBB67AE85U;
    }
    return state;
  }

  /// Element `i` of a block: a real in [0, 1), or an integer in [0, 2^63).
  template <class T>
  LACUNA_PORTABLE static T uniform(const Block& block, int64_t i) {
    if constexpr (std::same_as<T, float>) {
      return static_cast<float>(static_cast<int32_t>(block.words[i] >> 8)) * 0x1p-24F;
    } else {
      const uint64_t bits = uint64_t{block.words[2 * i + 1]} << 32 | block.words[2 * i];
      if constexpr (std::same_as<T, double>) {
        return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
      } else {
        return static_cast<int64_t>(bits >> 1);
      }
    }
  }

 private:
  LACUNA_PORTABLE static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
  LACUNA_PORTABLE static uint32_t high(uint64_t word) { return static_cast<uint32_t>(word >> 32); }
};

}  // namespace lacuna
