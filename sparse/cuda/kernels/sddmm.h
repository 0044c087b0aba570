#pragma once

#include <concepts>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/sparse/kernels/sparse_dot.h"
#include "lacuna/sparse/kernels/winners.h"
#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/cuda/kernels/team.h"

namespace lacuna::cuda {

/// SDDMM. Each thread fetches the indices of one entry and stores its result, so both are
/// coalesced. In between, the lanes of a team compute their entries together, one after another.
template <class T, class Index>
struct SampleProducts {
  SddmmArgs args;
  TeamShape shape;  // of one way

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, shape);
    if (team.warp_is_beyond(ceil_div(args.entries, team.size()))) return;
    const int64_t first = team.number() * team.size();
    const int64_t own = first + team.lane();
    const int64_t fetched = smaller(own, args.entries - 1);
    const Place place = {args.rows.at<Index>(fetched), args.columns.at<Index>(fetched)};
    T result = 0;
    for (int lane = 0; lane < team.lanes(); ++lane) {
      const Place at = team.from_lane(place, lane);
      const int64_t k = first + lane;
      const T part = fold_terms(
          team.lane() * kPackSize, k < args.entries ? args.width : 0, team.lanes() * kPackSize,
          T{0}, [&](int64_t j) { return dot_of_packs(k, at, j); }, Combine<fn::Sum>());
      const T total = team.fold_lanes(part, Combine<fn::Sum>());
      if (lane == team.lane()) result = total;
    }
    if (own < args.entries) args.out.as<T>()[own] = result;
  }

 private:
  struct Place {
    Index row;
    Index column;
  };

  LACUNA_DEVICE T dot_of_packs(int64_t k, Place at, int64_t j) const {
    const auto load = [&](Input matrix, Index row) {
      return load_pack(matrix.as<T>() + row * args.width + j, args.width - j);
    };
    const Pack<T> a = load(args.a, at.row);
    const Pack<T> b = load(args.b, at.column);
    const auto total = [&](const Pack<T>& x) {
      return fold_pack(x, args.width - j, Combine<fn::Sum>());
    };
    if constexpr (std::floating_point<T>) {
      if (args.target.data) {
        const Pack<T> target = load(args.target, at.row);
        return total(pack_of([&](int e) {
          return fn::weight_gradient(args.by_tag, args.weights.as<T>()[k], fn::entry_tag<T>(k),
                                     a.at[e], b.at[e], target.at[e]);
        }));
      }
    }
    return total(Combine<fn::Mul>()(a, b));
  }
};

/// SDDMM with sparse operands. A few threads share an entry, or a block if both its rows are long.
template <class T>
struct SampleSparseProducts {
  static constexpr int kTeamBits = 2;
  static constexpr int64_t kMostSteps = 256;

  SparseSddmmArgs args;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const auto is_long = [&](int64_t k) { return SparseDot(args, k).steps() > kMostSteps; };
    for_each_ragged_row(
        thread, {kTeamBits}, args.entries, is_long, [&](const auto& team, int64_t k) {
          const LongSum<T> part =
              k < 0 ? 0 : SparseDot(args, k).template sum<T>(team.rank(), team.size());
          const LongSum<T> total = team.fold_ways(part, Combine<fn::Sum>());
          if (k >= 0 && team.rank() == 0) args.out.as<T>()[k] = static_cast<T>(total);
        });
  }
};

}  // namespace lacuna::cuda
