#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/sparse/kernels/plan_cache.h"

namespace lacuna::cpu {

/// A weight's pattern cut into tiles, so that the panel of a tile's columns stays in the L1 cache
/// and that of its rows in the L2 cache. It does not change once it is made.
///
/// A tile's segments are sorted by length, which lets the processor predict the loops over them.
/// If every kBlockHeight rows have the same columns, as in a matrix of aligned blocks, one segment
/// stands for them all.
class PanelPlan final : public Plan {
 public:
  static constexpr int64_t kTileRows = 256;

  PanelPlan(const WeightPattern& pattern, int64_t tile_columns);

  int64_t tile_columns() const { return tile_columns_; }
  int64_t down() const { return down_; }
  int64_t across() const { return across_; }

  template <class T>
  PanelTile<T> tile(int64_t row, int64_t column, int vectors, const T* by_column, T* by_row) const {
    const Start* start = &starts_[row * across_ + column];
    return {.segments = segments_.data() + start[0].segment,
            .end = segments_.data() + start[1].segment,
            .columns = columns_.data() + start[0].column,
            .height = height_,
            .vectors = vectors,
            .by_column = by_column,
            .by_row = by_row};
  }

  int64_t entries_in(int64_t row, int64_t column) const {
    const Start* start = &starts_[row * across_ + column];
    return (start[1].column - start[0].column) * height_;
  }

 private:
  struct Start {
    int64_t segment;
    int64_t column;
  };

  void add_tile(const WeightPattern& pattern, int64_t first_column, std::vector<Segment>& found);

  int64_t tile_columns_;
  int64_t down_;
  int64_t across_;
  int height_;
  std::vector<Start> starts_ = {{0, 0}};
  std::vector<Segment> segments_;
  std::vector<uint16_t> columns_;
};

}  // namespace lacuna::cpu
