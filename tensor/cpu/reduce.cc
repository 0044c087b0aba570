// A tree reduction: a long dimension is reduced in chunks of a fixed size, and then the chunks'
// results are reduced in the same way. That keeps sums accurate, and independent of the number of
// threads.

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/map.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kTermTile = 4096;
constexpr int64_t kColumnPiece = 32;
constexpr int64_t kWideRow = 32;

template <class T>
class TiledFold {
 public:
  TiledFold(const ReduceArgs& args, const MapArgs* terms)
      : args_(args),
        terms_(terms),
        by_row_(args.inner == 1),
        is_narrow_(args.inner <= kWideRow / 2),
        piece_(smaller(args.length, is_narrow_ ? kTermTile / args.inner : kColumnPiece)),
        pieces_(ceil_div(args.length, piece_)) {}

  void run() const {
    if (pieces_ == 1) return fold_pieces(args_.out.as<T>());
    const Scratch<T> partial(args_.outer * pieces_ * args_.inner);
    fold_pieces(partial.data());
    TiledFold(
        {args_.fold, args_.out, Output::of(partial.data()), args_.outer, pieces_, args_.inner},
        nullptr)
        .run();
  }

 private:
  bool reads_in_place() const { return !terms_ && args_.in.dtype == kDTypeOf<T>; }

  // Writes out[outer, pieces, inner].
  void fold_pieces(T* out) const { by_row_ ? fold_row_pieces(out) : fold_column_pieces(out); }

  // Reads a rectangle of the input, in its last two dimensions whose size is not 1. If it must be
  // converted or computed, it is written to `stage`.
  Block<T> read(int64_t plane, int64_t row, int64_t column, int64_t rows, int64_t columns,
                T* stage) const {
    if (terms_) {
      Region place;
      place.start[0] = column;
      place.start[1] = row;
      place.start[2] = plane;
      place.rows = rows;
      place.columns = columns;
      map_rectangle<T>(*terms_, place, Output::of(stage), {columns, 1});
    } else {
      const int64_t row_stride = by_row_ ? args_.length : args_.inner;
      const Input in = args_.in + ((plane * args_.length + row) * row_stride + column);
      if (reads_in_place()) return {in.as<T>(), row_stride, rows, columns};
      convert_tile(Output::of(stage), {columns, 1}, in, {row_stride, 1}, rows, columns);
    }
    return {stage, columns, rows, columns};
  }

  void fold_row_pieces(T* out) const {
    const int64_t tile_rows = kTermTile / piece_;
    parallel_each(
        ceil_div(args_.outer, tile_rows) * pieces_, tile_rows * (piece_ + 16), [&](int64_t tile) {
          const int64_t row = tile / pieces_ * tile_rows;
          const int64_t column = tile % pieces_ * piece_;
          alignas(kCacheLine) T stage[kTermTile];
          const Block<T> block = read(0, row, column, smaller(tile_rows, args_.outer - row),
                                      smaller(piece_, args_.length - column), stage);
          T* to = out + row * pieces_ + tile % pieces_;
          dispatch<T>([&]<Isa I>() { fold_each_row<I>(args_.fold, block, to, pieces_); });
        });
  }

  // A tile is read a few long rows at a time, which is the fastest order for memory.
  void fold_column_pieces(T* out) const {
    const int64_t tile_columns = smaller(args_.inner, kTermTile / kFoldedRows);
    const int64_t across = ceil_div(args_.inner, tile_columns);
    const int64_t step = reads_in_place() || is_narrow_
                             ? piece_
                             : kTermTile / tile_columns / kFoldedRows * kFoldedRows;
    parallel_each(args_.outer * pieces_ * across, piece_ * (tile_columns + 16), [&](int64_t tile) {
      const int64_t band = tile / across;
      const int64_t first = band % pieces_ * piece_;
      const int64_t end = smaller(first + piece_, args_.length);
      const int64_t column = tile % across * tile_columns;
      alignas(kCacheLine) T stage[kTermTile];
      for (int64_t row = first; row < end; row += step) {
        const Block<T> block = read(band / pieces_, row, column, smaller(step, end - row),
                                    smaller(tile_columns, args_.inner - column), stage);
        fold_columns(block, out + band * args_.inner + column, row > first);
      }
    });
  }

  // Narrow rows would leave a vector nearly empty. They are adjacent, so several are first taken as
  // one wide row.
  void fold_columns(Block<T> block, T* out, bool continues) const {
    dispatch<T>([&]<Isa I>() {
      if (const int64_t each = is_narrow_ ? kWideRow / block.columns : 0;
          each > 0 && block.rows >= 2 * each) {
        const int64_t width = each * block.columns;
        T wide[kWideRow];
        fold_each_column<I, T>(args_.fold, {block.data, width, block.rows / each, width}, wide,
                               false);
        fold_each_column<I, T>(args_.fold, {wide, block.columns, each, block.columns}, out,
                               continues);
        block.data += block.rows / each * width;
        block.rows %= each;
        continues = true;
      }
      fold_each_column<I>(args_.fold, block, out, continues);
    });
  }

  const ReduceArgs& args_;
  const MapArgs* terms_;
  bool by_row_;
  bool is_narrow_;
  int64_t piece_;
  int64_t pieces_;
};

void fold_and_divide(const ReduceArgs& args, const MapArgs* terms) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    TiledFold<T>(args, terms).run();
    if (args.divisor == 1) return;
    parallel_for(args.outer * args.inner, kChunkWork,
                 [out = args.out.as<T>(), divisor = static_cast<T>(args.divisor)](int64_t begin,
                                                                                  int64_t end) {
                   for (int64_t i = begin; i < end; ++i) out[i] /= divisor;
                 });
  });
}

}  // namespace

void CpuBackend::reduce(const ReduceArgs& args) { fold_and_divide(args, nullptr); }

bool CpuBackend::try_reduce_terms(const ReduceArgs& args, const MapArgs& terms) {
  fold_and_divide(args, &terms);
  return true;
}

}  // namespace lacuna::cpu
