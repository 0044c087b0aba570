#pragma once

#include <memory>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

class RandomStream;

/// A source of random numbers, for any device. It is a handle: copies are the same generator.
class Generator {
 public:
  explicit Generator(uint64_t seed = 0);

  /// Starts the stream of `seed` from its beginning.
  void manual_seed(uint64_t seed) const;
  uint64_t current_seed() const;

  /// 16 bytes on the CPU: the seed and the position in its stream, each little-endian.
  Tensor get_state() const;
  void set_state(const Tensor& state) const;

 private:
  friend RandomStream& stream_of(const Generator& generator) { return *generator.stream_; }

  std::shared_ptr<RandomStream> stream_;
};

/// The generator of random operations that are not given one. Its seed is 0 until one is set.
const Generator& default_generator();

inline void manual_seed(uint64_t seed) { default_generator().manual_seed(seed); }

}  // namespace lacuna
