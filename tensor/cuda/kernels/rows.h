#pragma once

// Kernels that move memory, in words as wide as its alignment allows.

#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

/// The widest unit that one instruction moves.
struct alignas(16) WideWord {
  uint64_t halves[2];
};

/// Moves one word of a row. The width and the stride count words.
template <class Word>
struct MoveRows {
  MoveRowsArgs args;

  LACUNA_DEVICE void operator()(int64_t thread) const {
    const int64_t row = thread / args.width;
    const int64_t column = thread - row * args.width;
    const int64_t plane = row < args.count ? 0 : row / args.count;
    const int64_t i = row - plane * args.count;
    args.out.as<Word>()[(plane * args.out_rows + args.to[i]) * args.width + column] =
        args.in.as<Word>()[(plane * args.in_rows + args.from[i]) * args.in_stride + column];
  }
};

/// Moves one word of some matrices that are put side by side.
template <class Word>
struct Join {
  static constexpr int kMostParts = 128;  // for the 4 KB that a kernel's arguments may take

  Word* out;
  int64_t out_width;
  int count = 0;
  const Word* parts[kMostParts] = {};
  int64_t starts[kMostParts + 1] = {};  // each part's first column

  LACUNA_DEVICE void operator()(int64_t thread) const {
    const int64_t row = thread / starts[count];
    const int64_t column = thread - row * starts[count];
    const int64_t part = first_where(count, [&](int64_t i) { return starts[i + 1] > column; });
    out[row * out_width + column] =
        parts[part][row * (starts[part + 1] - starts[part]) + column - starts[part]];
  }
};

/// Copies matrices whose rows are adjacent in `in` to ones whose columns are. A block passes a tile
/// through shared memory, so that both its loads and its stores are coalesced.
template <class Word>
struct Transpose {
  static constexpr int kSide = 64;
  static constexpr int kStep = kBlockThreads / kSide;

  Word* out;  // contiguous
  const Word* in;
  int64_t rows;
  int64_t columns;
  int64_t column_stride;
  int64_t batch_stride;

  LACUNA_PORTABLE int64_t tiles() const { return ceil_div(rows, kSide) * ceil_div(columns, kSide); }

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    struct Tile {
      Word at[kSide][kSide + 1];  // so that a column lies in different banks
    };
    Tile& tile = thread.template shared<Tile>();
    const int64_t batch = thread.block() / tiles();
    const int64_t top = thread.block() % tiles() / ceil_div(columns, kSide) * kSide;
    const int64_t left = thread.block() % ceil_div(columns, kSide) * kSide;
    const int lane = thread.rank() % kSide;
    const int way = thread.rank() / kSide;
    LACUNA_UNROLL
    for (int i = 0; i < kSide; i += kStep) {
      if (const int64_t column = left + i + way; top + lane < rows && column < columns)
        tile.at[i + way][lane] = in[batch * batch_stride + column * column_stride + top + lane];
    }
    thread.barrier();
    LACUNA_UNROLL
    for (int i = 0; i < kSide; i += kStep) {
      if (const int64_t row = top + i + way; row < rows && left + lane < columns)
        out[(batch * rows + row) * columns + left + lane] = tile.at[lane][i + way];
    }
  }
};

}  // namespace lacuna::cuda
