// A long dimension is folded in pieces of a fixed size, and then the pieces are folded in the same
// way. That is what keeps sums accurate, and the same for any number of threads.

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/scratch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kTile = 4096;
constexpr int64_t kColumnPiece = 32;

// A rectangle of `in` in the compute type, converted into `stage` if need be.
template <class T>
Block<T> read_block(Input in, int64_t row_stride, int64_t rows, int64_t columns, T* stage) {
  if (in.dtype == kDTypeOf<T>) return {in.as<T>(), row_stride, rows, columns};
  convert_tile(Output::of(stage), {columns, 1}, in, {row_stride, 1}, rows, columns);
  return {stage, columns, rows, columns};
}

// Writes out[outer, pieces].
template <class T>
void fold_row_pieces(const ReduceArgs& args, int64_t pieces, T* out) {
  const int64_t piece = smaller(args.length, kTile);
  const int64_t tile_rows = kTile / piece;
  const int64_t tiles = ceil_div(args.outer, tile_rows) * pieces;
  parallel_each(tiles, tile_rows * (piece + 16), [&](int64_t tile) {
    const int64_t row = tile / pieces * tile_rows;
    const int64_t column = tile % pieces * piece;
    T stage[kTile];
    const Block<T> block = read_block(args.in + (row * args.length + column), args.length,
                                      smaller(tile_rows, args.outer - row),
                                      smaller(piece, args.length - column), stage);
    T* to = out + row * pieces + tile % pieces;
    dispatch<T>([&]<Isa I>() { fold_each_row<I>(args.fold, block, to, pieces); });
  });
}

// Writes out[outer, pieces, inner].
template <class T>
void fold_column_pieces(const ReduceArgs& args, int64_t pieces, T* out) {
  const int64_t piece = smaller(args.length, kColumnPiece);
  const int64_t tile_columns = smaller(args.inner, kTile / kColumnPiece);
  const int64_t across = ceil_div(args.inner, tile_columns);
  parallel_each(args.outer * pieces * across, piece * (tile_columns + 16), [&](int64_t tile) {
    const int64_t band = tile / across;
    const int64_t row = band % pieces * piece;
    const int64_t column = tile % across * tile_columns;
    T stage[kTile];
    const Block<T> block = read_block(
        args.in + ((band / pieces * args.length + row) * args.inner + column), args.inner,
        smaller(piece, args.length - row), smaller(tile_columns, args.inner - column), stage);
    T* to = out + band * args.inner + column;
    dispatch<T>([&]<Isa I>() { fold_each_column<I>(args.fold, block, to); });
  });
}

}  // namespace

void CpuBackend::reduce(const ReduceArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) {
    const bool by_row = args.inner == 1;
    const auto fold_pieces = by_row ? fold_row_pieces<T> : fold_column_pieces<T>;
    const int64_t pieces = ceil_div(args.length, by_row ? kTile : kColumnPiece);
    if (pieces == 1) return fold_pieces(args, 1, args.out.as<T>());

    const Scratch<T> partial(args.outer * pieces * args.inner);
    fold_pieces(args, pieces, partial.data());
    reduce({args.fold, args.out, Output::of(partial.data()), args.outer, pieces, args.inner});
  });
}

}  // namespace lacuna::cpu
