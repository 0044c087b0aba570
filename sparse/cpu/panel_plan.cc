#include "lacuna/sparse/cpu/panel_plan.h"

#include <algorithm>
#include <iterator>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {
namespace {

bool has_blocks(const WeightPattern& pattern) {
  if (pattern.rows % kBlockHeight != 0) return false;
  for (int64_t row = 0; row < pattern.rows; ++row) {
    if (row % kBlockHeight == 0) continue;
    const int64_t first = pattern.offsets[row];
    const int64_t length = pattern.offsets[row + 1] - first;
    if (first - pattern.offsets[row - 1] != length) return false;
    for (int64_t k = first; k < first + length; ++k) {
      if (pattern.column_of_each[k] != pattern.column_of_each[k - length]) return false;
    }
  }
  return true;
}

}  // namespace

PanelPlan::PanelPlan(const WeightPattern& pattern, int64_t tile_columns)
    : tile_columns_(tile_columns),
      down_(ceil_div(pattern.rows, kTileRows)),
      across_(ceil_div(pattern.columns, tile_columns)),
      height_(has_blocks(pattern) ? kBlockHeight : 1) {
  columns_.reserve(pattern.entries / height_);
  std::vector<std::vector<Segment>> by_tile(across_);
  for (int64_t top = 0; top < pattern.rows; top += kTileRows) {
    for (int64_t row = top; row < smaller(top + kTileRows, pattern.rows); row += height_) {
      const int64_t end = pattern.offsets[row + 1];
      for (int64_t k = pattern.offsets[row]; k < end;) {
        const int64_t first = k;
        const int64_t tile = pattern.column_of_each[k] / tile_columns;
        while (k < end && pattern.column_of_each[k] < (tile + 1) * tile_columns) ++k;
        by_tile[tile].push_back({.first = static_cast<int32_t>(first),
                                 .row_length = static_cast<int32_t>(end - pattern.offsets[row]),
                                 .row = static_cast<uint16_t>(row - top),
                                 .count = static_cast<uint16_t>(k - first)});
      }
    }
    for (int64_t tile = 0; tile < across_; ++tile)
      add_tile(pattern, tile * tile_columns, by_tile[tile]);
  }
  segments_.resize(segments_.size() + kSegmentLookahead);
}

void PanelPlan::add_tile(const WeightPattern& pattern, int64_t first_column,
                         std::vector<Segment>& found) {
  std::ranges::sort(found, {},
                    [](const Segment& each) { return uint32_t{each.count} << 16 | each.row; });
  for (const Segment& segment : found) {
    for (int64_t k = segment.first; k < segment.first + segment.count; ++k)
      columns_.push_back(static_cast<uint16_t>(pattern.column_of_each[k] - first_column));
  }
  segments_.insert(segments_.end(), found.begin(), found.end());
  starts_.push_back({std::ssize(segments_), std::ssize(columns_)});
  found.clear();
}

}  // namespace lacuna::cpu
