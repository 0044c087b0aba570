#pragma once

// SpMM takes two passes, so that no team walks a long row alone. The entries are cut into chunks,
// and the chunks of a block's warps make a band. The first pass reduces each chunk and band that
// lies within one row. The second reduces each row from those, and from the entries at its two
// ends.

#include "lacuna/sparse/cuda/kernels/fold_entries.h"

namespace lacuna::cuda {

inline constexpr int64_t kChunk = 128;
inline constexpr int64_t kBand = kChunk * kBlockWarps;

/// The results of the first pass: a row of packs for each chunk, and then for each band.
template <class T>
struct Partials {
  static int64_t bytes(const SpmmArgs& args) {
    return (args.entries / kChunk + args.entries / kBand) * ceil_div(args.width, kPackSize) *
           int64_t{sizeof(Pack<T>)};
  }

  Partials(const SpmmArgs& args, std::byte* memory)
      : packs(reinterpret_cast<Pack<T>*>(memory)),
        packs_in_row(ceil_div(args.width, kPackSize)),
        chunks(args.entries / kChunk) {}

  LACUNA_DEVICE Pack<T>& at(int64_t slot, int64_t column) const {
    return packs[slot * packs_in_row + column / kPackSize];
  }

  Pack<T>* packs;
  int64_t packs_in_row;
  int64_t chunks;
};

/// Calls `visitor(R{})` with the fold of a product. A kernel for plain sums has no others.
template <class T, bool kOnlySums, class Visitor>
LACUNA_DEVICE void branch_on_terms(const SpmmArgs& args, const Visitor& visitor) {
  if constexpr (kOnlySums) {
    visitor(fn::Sum());
  } else if (args.winners.fold < 0) {
    branch_on_fold(args.fold, visitor);
  } else if constexpr (std::floating_point<T>) {
    fn::WinnerFolds::branch(args.winners.fold, visitor);
  }
}

/// Reduces a whole row, whose entries are [begin, end), for one pack of columns.
template <class R, class T, class Index, class Team>
LACUNA_DEVICE Pack<T> fold_row(const Team& team, const SpmmArgs& args, const Partials<T>& partials,
                               int64_t row, int64_t column, int64_t begin, int64_t end) {
  const int64_t first_chunk = ceil_div(begin, kChunk);
  const int64_t chunks = larger(end / kChunk - first_chunk, 0);
  Pack<T> total = EntryFold<R, T, Index>(args, row, column)
                      .over(team, {begin, end, first_chunk * kChunk, chunks * kChunk});
  if (chunks > 0 && column < args.width) {
    const int64_t first_band = ceil_div(begin, kBand);
    const int64_t bands = larger(end / kBand - first_band, 0);
    const GappedRange loose = {first_chunk, first_chunk + chunks, first_band * kBlockWarps,
                               bands * kBlockWarps};
    const auto partial = [&](int64_t i) {
      return partials.at(
          i < bands ? partials.chunks + first_band + i : loose[static_cast<int>(i - bands)],
          column);
    };
    total =
        Combine<R>()(total, fold_terms(team.way(), bands + loose.count(), team.ways(),
                                       repeated(R::template kIdentity<T>), partial, Combine<R>()));
  }
  return team.fold_ways(total, Combine<R>());
}

/// The first pass. A block takes one band, for one tile of the columns.
template <class T, class Index, bool kOnlySums>
struct FoldChunks {
  SpmmArgs args;
  Partials<T> partials;
  int lane_bits;
  int64_t tiles;

  // The row that a chunk lies within, or -1, comes from the first of these that is given: the row
  // of each entry, a plan, or the offsets.
  IndexInput row_of_each;
  int64_t* plan;
  bool plan_is_made;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    struct Band {
      int64_t rows[kBlockWarps];
      Pack<T> totals[kBlockWarps][kWarpThreads];
    };
    Band& shared = thread.template shared<Band>();
    const Team team(thread, {kWarpBits, lane_bits});
    const int warp = thread.rank() / kWarpThreads;
    const int64_t band = thread.block() / tiles;
    const int64_t chunk = band * kBlockWarps + warp;
    const int64_t column = (thread.block() % tiles * team.lanes() + team.lane()) * kPackSize;
    // The whole warp agrees on these tests. A vote tells the compiler so, and shortens the loop.
    const int64_t row =
        team.anyone(chunk < partials.chunks) ? row_of(team, chunk, column == 0) : -1;
    const bool writes = team.way() == 0 && column < args.width;
    if (team.rank() == 0) shared.rows[warp] = row;

    branch_on_terms<T, kOnlySums>(args, [&]<class R>(R) {
      if (team.anyone(row >= 0)) {
        const Pack<T> total =
            team.fold_ways(EntryFold<R, T, Index>(args, row, column)
                               .over(team, {chunk * kChunk, (chunk + 1) * kChunk}),
                           Combine<R>());
        if (writes) partials.at(chunk, column) = shared.totals[warp][team.lane()] = total;
      }
      thread.barrier();
      if (warp != 0 || !writes || row < 0 || shared.rows[kBlockWarps - 1] != row) return;
      Pack<T> total = shared.totals[0][team.lane()];
      for (int other = 1; other < kBlockWarps; ++other)
        total = Combine<R>()(total, shared.totals[other][team.lane()]);
      partials.at(partials.chunks + band, column) = total;
    });
  }

 private:
  template <class Team>
  LACUNA_DEVICE int64_t row_of(const Team& team, int64_t chunk, bool makes_plan) const {
    const int64_t first = chunk * kChunk;
    if (!row_of_each.is_identity())
      return row_of_each[first] == row_of_each[first + kChunk - 1] ? row_of_each[first] : -1;
    if (plan_is_made) return plan[chunk];
    // A search of the offsets, in which each step divides the range among the warp's lanes.
    int64_t row = 0;
    for (int64_t range = args.rows; range > 1;) {
      range = ceil_div(range, kWarpThreads);
      const int64_t probe = row + team.rank() * range;
      uint32_t passed = team.thread().ballot(probe < args.rows && args.offsets[probe] <= first);
      while (passed >>= 1) row += range;
    }
    if (args.offsets[row + 1] < first + kChunk) row = -1;
    if (plan && makes_plan && team.rank() == 0) plan[chunk] = row;
    return row;
  }
};

template <class Index>
inline constexpr int kResidentBlocks<FoldChunks<float, Index, true>> = 4;

/// The second pass. A team takes one row, for one tile of the columns.
template <class T, class Index, bool kOnlySums>
struct FoldRows {
  SpmmArgs args;
  Partials<T> partials;
  TeamShape shape;
  int64_t tiles;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, shape);
    if (team.warp_is_beyond(args.rows * tiles)) return;
    const int64_t row = tiles == 1 ? team.number() : team.number() / tiles;
    const int64_t column = ((team.number() - row * tiles) * team.lanes() + team.lane()) * kPackSize;
    const int64_t begin = row < args.rows ? args.offsets[row] : 0;
    const int64_t end = row < args.rows ? args.offsets[row + 1] : 0;
    branch_on_terms<T, kOnlySums>(args, [&]<class R>(R) {
      Pack<T> total = fold_row<R, T, Index>(team, args, partials, row, column, begin, end);
      if (row >= args.rows || column >= args.width || team.way() != 0) return;
      if (const T* start = args.start.as<T>()) {
        total =
            Combine<R>()(load_pack(start + row * args.width + column, args.width - column), total);
      } else if (begin == end) {
        total = repeated(T{0});
      }
      store_pack(args.out.as<T>() + row * args.out_stride + column, total, args.width - column);
    });
  }
};

}  // namespace lacuna::cuda
