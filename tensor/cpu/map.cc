// Elementwise operations go tile by tile. An operand that the vector loops cannot read in place,
// for its dtype or its stride, is staged through a buffer in the compute type.

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kStagedTile = 1024;
constexpr int64_t kTransposedTileSide = 32;

// Where a tile starts in each loop, and its extent in the inner two.
struct Place {
  int64_t offset(const int64_t* strides, int rank) const {
    int64_t total = 0;
    for (int d = 0; d < rank; ++d) total += start[d] * strides[d];
    return total;
  }

  int64_t start[MapArgs::kMaxRank];
  int64_t rows;
  int64_t columns;
};

template <class T>
class Mapper {
 public:
  explicit Mapper(const MapArgs& args) : args_(args) {}

  void run() const {
    bool staged = !writes_in_place();
    bool transposed = args_.out_strides[0] > 1;
    for (int k = 0; k < args_.arity; ++k) {
      staged |= !reads_in_place(args_.inputs[k]);
      transposed |= args_.inputs[k].strides[0] > 1;
    }
    const int64_t columns = args_.sizes[0];
    const int64_t rows = args_.sizes[1];
    const int64_t area = transposed || (staged && !is_copy()) ? kStagedTile : kChunkWork / 2;
    if (args_.rank == 2 && rows * columns <= area) {
      Place whole;
      whole.start[0] = whole.start[1] = 0;
      whole.rows = rows;
      whole.columns = columns;
      return run_tile(whole);
    }
    const int64_t widest = transposed ? area / smaller(rows, kTransposedTileSide) : area;
    const int64_t tile_columns = smaller(columns, widest);
    run_tiles(smaller(rows, area / tile_columns), tile_columns);
  }

 private:
  bool is_copy() const { return args_.functor == fn::Elementwise::kIndex<fn::Copy>; }

  bool writes_in_place() const {
    return args_.out.dtype == kDTypeOf<T> && (args_.out_strides[0] == 1 || args_.sizes[0] == 1);
  }

  static bool reads_in_place(const MapArgs::Operand& input) {
    return !input.elements.data || (input.elements.dtype == kDTypeOf<T> && input.strides[0] <= 1);
  }

  void run_tiles(int64_t tile_rows, int64_t tile_columns) const {
    const int64_t across = ceil_div(args_.sizes[0], tile_columns);
    const int64_t down = ceil_div(args_.sizes[1], tile_rows);
    int64_t tiles = across * down;
    for (int d = 2; d < args_.rank; ++d) tiles *= args_.sizes[d];

    parallel_each(tiles, tile_rows * (tile_columns + 8), [&](int64_t tile) {
      Place place;
      place.start[0] = tile % across * tile_columns;
      place.start[1] = tile / across % down * tile_rows;
      int64_t plane = tile / across / down;
      for (int d = 2; d < args_.rank; plane /= args_.sizes[d++]) {
        place.start[d] = plane % args_.sizes[d];
      }
      place.columns = smaller(tile_columns, args_.sizes[0] - place.start[0]);
      place.rows = smaller(tile_rows, args_.sizes[1] - place.start[1]);
      run_tile(place);
    });
  }

  void run_tile(const Place& place) const {
    const Output out = args_.out + place.offset(args_.out_strides, args_.rank);
    const Steps out_steps = {args_.out_strides[1], args_.out_strides[0]};
    T numbers[MapArgs::kMaxInputs];
    alignas(64) T stages[MapArgs::kMaxInputs + 1][kStagedTile];

    MapTile<T> tile;
    tile.rows = place.rows;
    tile.columns = place.columns;
    for (int k = 0; k < args_.arity; ++k) {
      const MapArgs::Operand& input = args_.inputs[k];
      const Steps steps = {input.strides[1], input.strides[0]};
      Input from = Output::of(&numbers[k]);
      if (input.elements.data) {
        from = input.elements + place.offset(input.strides, args_.rank);
      } else {
        numbers[k] = input.number.template to<T>();
      }
      if (is_copy()) return convert_tile(out, out_steps, from, steps, tile.rows, tile.columns);

      const bool constant = steps.column == 0;
      if (reads_in_place(input)) {
        tile.inputs[k] = {from.as<T>(), steps.row, constant};
      } else {
        const int64_t width = constant ? 1 : tile.columns;
        convert_tile(Output::of(stages[k]), {width, 1}, from, steps, tile.rows, width);
        tile.inputs[k] = {stages[k], width, constant};
      }
    }

    const bool in_place = writes_in_place();
    tile.out = in_place ? out.as<T>() : stages[MapArgs::kMaxInputs];
    tile.out_row_stride = in_place ? out_steps.row : tile.columns;
    dispatch<T>([&]<Isa I>() { map_tile<I>(args_.functor, tile); });
    if (!in_place) {
      convert_tile(out, out_steps, Output::of(tile.out), {tile.columns, 1}, tile.rows,
                   tile.columns);
    }
  }

  const MapArgs& args_;
};

}  // namespace

void CpuBackend::map(const MapArgs& args) {
  visit_compute_dtype(args.compute, [&]<class T>(T) { Mapper<T>(args).run(); });
}

}  // namespace lacuna::cpu
