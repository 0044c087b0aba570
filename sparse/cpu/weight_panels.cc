// Tokens are transposed into panels, in which each feature has a few vectors of them. An entry of
// the weight is then one multiply-add for each vector, whatever its pattern.

#include <algorithm>
#include <memory>

#include "lacuna/sparse/cpu/panel_plan.h"
#include "lacuna/sparse/cpu/weight_kernels.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kTileRows = PanelPlan::kTileRows;

// A tile is as wide as the L1 cache allows. That of a very sparse weight is wider still, since
// short segments cost more than reading the panel from the L2 cache.
int64_t tile_columns_for(const WeightPattern& pattern, int64_t row_bytes) {
  constexpr int64_t kL1Bytes = 24 << 10;
  constexpr int64_t kL2Bytes = 192 << 10;
  constexpr int64_t kShortestSegment = 16;
  const int64_t gap = pattern.columns / ceil_div(pattern.entries, pattern.rows);
  const int64_t most =
      std::clamp(kShortestSegment * gap, kL1Bytes / row_bytes, kL2Bytes / row_bytes);
  return ceil_div(ceil_div(pattern.columns, ceil_div(pattern.columns, most)), 16) * 16;
}

template <class T>
class Panels {
 public:
  Panels(const WeightPattern& pattern, Tokens tokens)
      : pattern_(pattern),
        tokens_(tokens),
        shape_(tokens.count, kDTypeOf<T>),
        plan_(plan_for(pattern, shape_)) {}

  // A task is some rows of tiles for one panel.
  void multiply(const T* values, Input in, Output out) const {
    const int64_t band = tiles_in_band(shape_.count);
    const int64_t bands = ceil_div(plan_->down(), band);
    parallel_each(
        shape_.count * bands, pattern_.entries / bands * (shape_.vectors + 2), [&](int64_t task) {
          const int64_t panel = task / bands;
          const int64_t top = task % bands * band;
          const int64_t rows = smaller(band * kTileRows, pattern_.rows - top * kTileRows);
          const Scratch<T> by_column(plan_->tile_columns() * shape_.width);
          const Scratch<T> by_row(rows * shape_.width);
          std::fill_n(by_row.data(), rows * shape_.width, 0);
          for (int64_t column = 0; column < plan_->across(); ++column) {
            load_columns(by_column.data(), in, panel, column);
            for (int64_t row = 0; row * kTileRows < rows; ++row) {
              const auto tile = plan_->tile(top + row, column, shape_.vectors, by_column.data(),
                                            &by_row[row * kTileRows * shape_.width]);
              dispatch<T>([&]<Isa I>() { multiply_panel<I>(tile, values); });
            }
          }
          const Steps steps = steps_of(pattern_.rows);
          convert_tile(out + (top * kTileRows * steps.row + panel * shape_.width * steps.column),
                       steps, Output::of(by_row.data()), {shape_.width, 1}, rows, tokens_in(panel));
        });
  }

  // A task is some tiles of one column, for all panels, so no two tasks add to the same entry.
  void sample(Input left, Input right, T* out) const {
    const int64_t panel_size = pattern_.rows * shape_.width;
    const Scratch<T> by_row(shape_.count * panel_size);
    parallel_each(shape_.count * plan_->down(), kTileRows * shape_.width, [&](int64_t task) {
      const int64_t panel = task / plan_->down();
      const int64_t first = task % plan_->down() * kTileRows;
      load(&by_row[panel * panel_size + first * shape_.width], left, pattern_.rows, panel, first,
           kTileRows);
    });
    const int64_t band = tiles_in_band(plan_->across());
    const int64_t tasks = ceil_div(plan_->down(), band) * plan_->across();
    parallel_each(
        tasks, pattern_.entries / tasks * shape_.count * (shape_.vectors + 2), [&](int64_t task) {
          const int64_t column = task % plan_->across();
          const int64_t top = task / plan_->across() * band;
          const int64_t bottom = smaller(top + band, plan_->down());
          int64_t entries = 0;
          for (int64_t row = top; row < bottom; ++row) entries += plan_->entries_in(row, column);
          const Scratch<T> sums(entries);
          const Scratch<T> by_column(plan_->tile_columns() * shape_.width);
          std::fill_n(sums.data(), entries, 0);
          for (int64_t panel = 0; panel < shape_.count && entries > 0; ++panel) {
            load_columns(by_column.data(), right, panel, column);
            T* next = sums.data();
            for (int64_t row = top; row < bottom; next += plan_->entries_in(row++, column)) {
              const auto tile =
                  plan_->tile(row, column, shape_.vectors, by_column.data(),
                              &by_row[panel * panel_size + row * kTileRows * shape_.width]);
              dispatch<T>([&]<Isa I>() { sample_panels<I>(tile, next); });
              if (panel == shape_.count - 1) scatter(tile, next, out);
            }
          }
        });
  }

 private:
  static std::shared_ptr<const PanelPlan> plan_for(const WeightPattern& pattern,
                                                   const PanelShape& shape) {
    const int64_t columns = tile_columns_for(pattern, shape.width * int64_t{sizeof(T)});
    return pattern.plans->shared_plan({.purpose = "panels", .width = columns}, [&] {
      return std::make_shared<PanelPlan>(pattern, columns);
    });
  }

  static void scatter(const PanelTile<T>& tile, const T* sums, T* out) {
    for (const Segment* segment = tile.segments; segment < tile.end; ++segment) {
      for (int64_t r = 0; r < tile.height; ++r, sums += segment->count)
        std::copy_n(sums, segment->count, out + segment->first + r * segment->row_length);
    }
  }

  // The tiles of a band share the transposing of their columns' panel. Bands are lower if there
  // would otherwise be too few tasks for the threads.
  int64_t tiles_in_band(int64_t tasks_for_each) const {
    constexpr int64_t kEnoughTasks = 8;
    constexpr int64_t kMost = 4;
    const int64_t bands =
        larger(ceil_div(kEnoughTasks, tasks_for_each), ceil_div(plan_->down(), kMost));
    return ceil_div(plan_->down(), bands);
  }

  // From one feature to the next, and from one token to the next.
  Steps steps_of(int64_t features) const {
    return tokens_.are_rows ? Steps{1, features} : Steps{tokens_.count, 1};
  }

  int64_t tokens_in(int64_t panel) const {
    return smaller(shape_.width, tokens_.count - panel * shape_.width);
  }

  // Fills a panel with up to `most` features from `first` on, and pads it with zeros.
  void load(T* to, Input from, int64_t features, int64_t panel, int64_t first, int64_t most) const {
    const int64_t count = smaller(most, features - first);
    const Steps steps = steps_of(features);
    if (tokens_in(panel) < shape_.width) std::fill_n(to, count * shape_.width, 0);
    convert_tile(Output::of(to), {shape_.width, 1},
                 from + (first * steps.row + panel * shape_.width * steps.column), steps, count,
                 tokens_in(panel));
  }

  void load_columns(T* to, Input from, int64_t panel, int64_t column) const {
    load(to, from, pattern_.columns, panel, column * plan_->tile_columns(), plan_->tile_columns());
  }

  const WeightPattern& pattern_;
  Tokens tokens_;
  PanelShape shape_;
  std::shared_ptr<const PanelPlan> plan_;
};

}  // namespace

PanelShape::PanelShape(int64_t tokens, DType dtype) {
  const Isa isa = active_isa();
  const int64_t vector_bytes = isa == Isa::kAvx512 ? 64 : isa == Isa::kAvx2 ? 32 : 16;
  lanes = vector_bytes / element_size(dtype);
  const int64_t all = ceil_div(tokens, lanes);
  const int64_t each =
      ceil_div(all, ceil_div(all, smaller(kMostPanelVectors, kPanelRowBytes / vector_bytes)));
  vectors = static_cast<int>(each == 1 ? 1 : each + each % 2);
  width = vectors * lanes;
  count = ceil_div(tokens, width);
}

void multiply_by_panels(const WeightProductArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    Panels<T>(args.pattern, args.tokens).multiply(args.values.as<T>(), args.in, args.out);
  });
}

void sample_by_panels(const WeightGradientArgs& args) {
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    Panels<T>(args.pattern, args.tokens).sample(args.left, args.right, args.out.as<T>());
  });
}

}  // namespace lacuna::cpu
