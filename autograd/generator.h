#pragma once

/// \file
/// Random number generators.

#include <memory>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

class RandomStream;

/// A source of random numbers, for any device. It is a handle: copies are the same generator.
class Generator {
 public:
  /// Makes a generator with the given seed.
  explicit Generator(uint64_t seed = 0);

  /// Restarts the generator at the beginning of the sequence of `seed`.
  void manual_seed(uint64_t seed) const;
  /// Returns the seed.
  uint64_t current_seed() const;

  /// Returns the generator's state as 16 bytes on the CPU. They are the seed and the position in
  /// its sequence, each little-endian.
  Tensor get_state() const;
  /// Restores a state that get_state() returned.
  void set_state(const Tensor& state) const;

 private:
  /// \cond INTERNAL
  friend RandomStream& stream_of(const Generator& generator) { return *generator.stream_; }
  /// \endcond

  std::shared_ptr<RandomStream> stream_;
};

/// Returns the generator that random operations use when they are given none. Its seed is 0 until
/// one is set. While a data::DataLoader prepares a batch, that batch has a default generator of its
/// own.
const Generator& default_generator();

/// Seeds the default generator.
inline void manual_seed(uint64_t seed) { default_generator().manual_seed(seed); }

}  // namespace lacuna
