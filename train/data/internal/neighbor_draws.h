#pragma once

// Ways to draw some entries of a row without replacement, at a cost that does not grow with its
// length. They write positions within the row.

#include <cstdint>
#include <span>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/tensor/dense/random_stream.h"
#include "lacuna/tensor/kernels/hashing.h"
#include "lacuna/train/data/internal/host_graph.h"

namespace lacuna::data {

/// A SplitMix64 sequence. Each row or edge gets its own, so no result depends on the threads.
class Draws {
 public:
  explicit Draws(const Generator& generator)
      : key_(Philox::uniform<int64_t>(stream_of(generator).take(1).block(0), 0)) {}

  Draws of(int64_t item) const { return Draws(fn::hash(key_, item)); }

  /// Uniform in [0, bound).
  int64_t below(int64_t bound) {
    return static_cast<int64_t>(__uint128_t{next()} * static_cast<uint64_t>(bound) >> 64);
  }
  /// Uniform in [0, 1).
  double real() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  explicit Draws(uint64_t key) : key_(key) {}
  uint64_t next() { return fn::hash(key_, used_++); }

  uint64_t key_;
  uint64_t used_ = 0;
};

/// Each subset of [0, degree) is equally likely.
void draw_uniformly(Draws draws, int64_t degree, std::span<int64_t> out);

/// Draws one entry after another, each in proportion to its weight among those that are left.
class WeightedRows {
 public:
  WeightedRows(const HostGraph& graph, const Tensor& weights);

  /// How many entries of a row have a weight above zero.
  int64_t drawable(int64_t row) const { return drawable_[row]; }
  /// `end` is where the row ends among the graph's entries.
  void draw(Draws draws, int64_t row, int64_t end, std::span<int64_t> out) const;

 private:
  // Each row is sorted by ascending weight. The difference of two running sums is then accurate,
  // however much larger the later weights are.
  std::vector<int32_t> positions_;
  std::vector<double> sums_;
  std::vector<int32_t> drawable_;
};

}  // namespace lacuna::data
