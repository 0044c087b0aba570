#pragma once

#include <atomic>
#include <cstdint>

#include "lacuna/tensor/kernels/philox.h"

namespace lacuna {

/// A stream of random numbers: a seed, and how far it has been read. Each number is a function of
/// the two, so it does not depend on the thread or the device that computes it.
class RandomStream {
 public:
  constexpr explicit RandomStream(uint64_t seed) : seed_(seed) {}

  Philox position() const { return {seed_, next_block_}; }
  void seek(Philox position) {
    seed_ = position.seed;
    next_block_ = position.first_block;
  }

  /// Takes the next `blocks` blocks. Threads that call this at once get different ones.
  Philox take(uint64_t blocks) { return {seed_, next_block_.fetch_add(blocks)}; }

 private:
  std::atomic<uint64_t> seed_;
  std::atomic<uint64_t> next_block_ = 0;
};

}  // namespace lacuna
