#pragma once

#include <atomic>
#include <cstdint>

#include "lacuna/tensor/kernels/philox.h"

namespace lacuna {

/// A stream of random numbers: a seed, and how far it has been read. Each number is a function of
/// the two, so it does not depend on the thread or the device that computes it.
class Generator {
 public:
  constexpr explicit Generator(uint64_t seed = 0) : seed_(seed) {}

  /// Starts the stream of `seed` from its beginning.
  void manual_seed(uint64_t seed) {
    seed_ = seed;
    next_block_ = 0;
  }

  uint64_t current_seed() const { return seed_; }

  /// Takes the next `blocks` blocks of the stream. Threads that call this at once get different
  /// ones.
  Philox take(uint64_t blocks) { return {seed_, next_block_.fetch_add(blocks)}; }

 private:
  std::atomic<uint64_t> seed_;
  std::atomic<uint64_t> next_block_ = 0;
};

/// The generator of every random operation, on every device. Its seed is 0 until one is set.
inline Generator& default_generator() {
  static constinit Generator generator;
  return generator;
}

inline void manual_seed(uint64_t seed) { default_generator().manual_seed(seed); }

}  // namespace lacuna
