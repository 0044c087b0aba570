// Elementwise operations go tile by tile. An operand that the vector loops cannot read in place,
// for its dtype or its stride, is staged through a buffer in the compute type.

#include "lacuna/tensor/cpu/map.h"

#include <utility>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/kernels/elementwise.h"
#include "lacuna/tensor/runtime/host/size_class.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kTile = kChunkWork / 2;
constexpr int64_t kStage = 1024;
constexpr int64_t kTransposedSide = 32;

struct TileSize {
  int64_t rows;
  int64_t columns;
};

// A tile of `whole` with at most `area` elements. It is as wide as possible while at least `side`
// rows high, which is more than 1 if an operand is transposed.
TileSize part_of(TileSize whole, int64_t area, int64_t side) {
  if (whole.rows * whole.columns <= area) return whole;
  const int64_t columns = smaller(whole.columns, area / smaller(whole.rows, side));
  return {smaller(whole.rows, area / columns), columns};
}

bool is_copy(const MapArgs& args) { return args.functor == fn::Elementwise::kIndex<fn::Copy>; }

bool is_transposed(const MapArgs& args) {
  bool transposed = args.out_strides[0] > 1;
  for (int k = 0; k < args.arity; ++k) transposed |= args.inputs[k].strides[0] > 1;
  return transposed;
}

template <class T>
struct Rectangle {
  struct Operand {
    bool is_in_place() const { return elements.dtype == kDTypeOf<T> && steps.column <= 1; }

    Input elements;
    Steps steps;
  };

  bool writes_in_place() const {
    return out.dtype == kDTypeOf<T> && (out_steps.column == 1 || size.columns == 1);
  }

  TileSize size;
  Output out;
  Steps out_steps;
  Operand inputs[MapArgs::kMaxInputs];
};

template <class T>
void map_staged_part(const MapArgs& args, const Rectangle<T>& whole, int64_t row, int64_t column,
                     TileSize size) {
  alignas(kCacheLine) T stages[MapArgs::kMaxInputs + 1][kStage];
  MapTile<T> tile;
  tile.rows = size.rows;
  tile.columns = size.columns;
  for (int k = 0; k < args.arity; ++k) {
    const auto [elements, steps] = whole.inputs[k];
    const Input from = elements + (row * steps.row + column * steps.column);
    const bool constant = steps.column == 0;
    if (whole.inputs[k].is_in_place()) {
      tile.inputs[k] = {from.as<T>(), steps.row, constant};
    } else {
      const int64_t width = constant ? 1 : size.columns;
      const bool repeats = steps.row == 0;
      convert_tile(Output::of(stages[k]), {width, 1}, from, steps, repeats ? 1 : size.rows, width);
      tile.inputs[k] = {stages[k], repeats ? 0 : width, constant};
    }
  }
  const Output out = whole.out + (row * whole.out_steps.row + column * whole.out_steps.column);
  const bool in_place = whole.writes_in_place();
  tile.out = in_place ? out.as<T>() : stages[MapArgs::kMaxInputs];
  tile.out_row_stride = in_place ? whole.out_steps.row : size.columns;
  dispatch([&]<Isa I>() { map_tile<I>(args.functor, tile); });
  if (!in_place)
    convert_tile(out, whole.out_steps, Output::of(tile.out), {size.columns, 1}, size.rows,
                 size.columns);
}

// Computes as many columns as the loop for half types can, and returns their number.
template <class T>
int64_t map_mixed(const MapArgs& /*args*/, const Rectangle<T>& /*whole*/) {
  return 0;
}
int64_t map_mixed(const MapArgs& args, const Rectangle<float>& whole) {
  const auto fits_float = [](DType dtype) { return compute_dtype(dtype) == kFloat; };
  MixedTile tile = {
      .out = whole.out,
      .out_row_stride = whole.out_steps.row,
      .inputs = {},
      .rows = whole.size.rows,
      .columns = whole.size.columns / MixedTile::kColumnUnit * MixedTile::kColumnUnit};
  if (!fits_float(whole.out.dtype) || whole.out_steps.column != 1 || active_isa() == Isa::kBaseline)
    return 0;
  for (int k = 0; k < args.arity; ++k) {
    const auto [elements, steps] = whole.inputs[k];
    if (steps.column == 0 ? elements.dtype != kFloat
                          : steps.column > 1 || !fits_float(elements.dtype))
      return 0;
    tile.inputs[k] = {elements, steps.row, steps.column == 0};
  }
  dispatch([&]<Isa I>() {
    if constexpr (I != Isa::kBaseline) map_mixed_tile<I>(args.functor, tile);
  });
  return tile.columns;
}

template <class T>
[[gnu::noinline]] void map_staged(const MapArgs& args, const Rectangle<T>& whole) {
  const auto [rows, columns] = whole.size;
  if (is_copy(args))
    return convert_tile(whole.out, whole.out_steps, whole.inputs[0].elements, whole.inputs[0].steps,
                        rows, columns);
  const int64_t done = map_mixed(args, whole);
  if (done == columns) return;
  const TileSize part =
      part_of({rows, columns - done}, kStage, is_transposed(args) ? kTransposedSide : 1);
  for (int64_t row = 0; row < rows; row += part.rows) {
    for (int64_t column = done; column < columns; column += part.columns) {
      map_staged_part(args, whole, row, column,
                      {smaller(part.rows, rows - row), smaller(part.columns, columns - column)});
    }
  }
}

template <class T>
[[gnu::noinline]] void map_tiles(const MapArgs& args) {
  const TileSize size =
      part_of({args.sizes[1], args.sizes[0]}, kTile, is_transposed(args) ? 2 * kTransposedSide : 1);
  const int64_t across = ceil_div(args.sizes[0], size.columns);
  const int64_t down = ceil_div(args.sizes[1], size.rows);
  int64_t tiles = across * down;
  for (int d = 2; d < args.rank; ++d) tiles *= args.sizes[d];

  parallel_each(tiles, size.rows * (size.columns + 8), [&](int64_t tile) {
    Region place;
    place.start[0] = tile % across * size.columns;
    place.start[1] = tile / across % down * size.rows;
    int64_t plane = tile / across / down;
    for (int d = 2; d < args.rank; plane /= args.sizes[d++]) place.start[d] = plane % args.sizes[d];
    place.columns = smaller(size.columns, args.sizes[0] - place.start[0]);
    place.rows = smaller(size.rows, args.sizes[1] - place.start[1]);
    map_rectangle<T>(args, place, args.out + place.offset(args.out_strides, args.rank),
                     {args.out_strides[1], args.out_strides[0]});
  });
}

}  // namespace

template <class T>
void map_rectangle(const MapArgs& args, const Region& place, Output out, Steps out_steps) {
  T numbers[MapArgs::kMaxInputs];
  const auto operand = [&](int k) -> Rectangle<T>::Operand {
    const MapArgs::Operand& input = args.inputs[k];
    if (input.elements.data)
      return {input.elements + place.offset(input.strides, args.rank),
              {input.strides[1], input.strides[0]}};
    numbers[k] = input.number.template to<T>();
    return {Output::of(&numbers[k]), {0, 0}};
  };
  Rectangle<T> whole;
  whole.size = {place.rows, place.columns};
  whole.out = out;
  whole.out_steps = out_steps;
  MapTile<T> tile;
  // Integers are copied as bytes.
  bool in_place = whole.writes_in_place() && (std::floating_point<T> || !is_copy(args));
  for (int k = 0; k < args.arity; ++k) {
    const auto& input = whole.inputs[k] = operand(k);
    tile.inputs[k] = {input.elements.template as<T>(), input.steps.row, input.steps.column == 0};
    in_place &= input.is_in_place();
  }
  if (!in_place) return map_staged(args, whole);
  tile.out = out.as<T>();
  tile.out_row_stride = out_steps.row;
  tile.rows = place.rows;
  tile.columns = place.columns;
  dispatch([&]<Isa I>() { map_tile<I>(args.functor, tile); });
}

template void map_rectangle<float>(const MapArgs&, const Region&, Output, Steps);
template void map_rectangle<double>(const MapArgs&, const Region&, Output, Steps);
template void map_rectangle<int64_t>(const MapArgs&, const Region&, Output, Steps);

void CpuBackend::map(const MapArgs& args) {
  // Rows of two or three elements would leave a vector nearly empty, so those go column by column.
  if (args.sizes[0] < 4 && args.sizes[1] >= kTransposedSide) {
    MapArgs swapped = args;
    for (int64_t* loops : {swapped.sizes, swapped.out_strides}) std::swap(loops[0], loops[1]);
    for (int k = 0; k < args.arity; ++k)
      std::swap(swapped.inputs[k].strides[0], swapped.inputs[k].strides[1]);
    return map(swapped);
  }
  visit_compute_dtype(args.compute, [&]<class T>(T) {
    if (args.rank > 2 || args.sizes[0] * args.sizes[1] > kTile) return map_tiles<T>(args);
    Region whole;
    whole.start[0] = whole.start[1] = 0;
    whole.rows = args.sizes[1];
    whole.columns = args.sizes[0];
    map_rectangle<T>(args, whole, args.out, {args.out_strides[1], args.out_strides[0]});
  });
}

}  // namespace lacuna::cpu
