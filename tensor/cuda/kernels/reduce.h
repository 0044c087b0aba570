#pragma once

#include "lacuna/tensor/cuda/kernels/map.h"
#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/arguments.h"

namespace lacuna::cuda {

/// How a reduction of [outer, length, inner] is divided. A unit is one outer position and, if there
/// are inner ones, a tile of them. Without inner positions, packs lie along the length instead.
struct ReducePlan {
  TeamShape team;
  int64_t tiles;
  int64_t steps;   // the packs that each lane of a unit folds
  int64_t splits;  // the teams that share a unit, which are blocks if there are several
};

/// A whole reduction in one launch. If a unit is split, the block that finishes last folds the
/// partial results of all, in their own order. With kPlain the terms are simply an array of T.
template <class T, bool kPlain>
struct Reduce {
  ReduceArgs args;
  Terms<T> terms;
  ReducePlan plan;
  Pack<T>* partials;  // [units, splits, lanes]
  uint32_t* tickets;  // one counter for each unit

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, plan.team);
    const int64_t units = args.outer * plan.tiles;
    if (team.warp_is_beyond(units * plan.splits)) return;
    const int64_t unit = plan.splits == 1 ? team.number() : team.number() / plan.splits;
    const int64_t split = team.number() - unit * plan.splits;
    const int64_t outer = plan.tiles == 1 ? unit : unit / plan.tiles;
    const int64_t column = ((unit - outer * plan.tiles) * team.lanes() + team.lane()) * kPackSize;
    const bool is_live = unit < units && column < args.inner;

    T identity = 0;
    branch_on_fold(args.fold, [&]<class R>(R) { identity = R::template kIdentity<T>; });
    const auto combine = [&](auto a, const auto& b) {
      branch_on_fold(args.fold, [&]<class R>(R) { a = Combine<R>()(a, b); });
      return a;
    };

    const int64_t first = split * team.ways() + team.way();
    const int64_t end = is_live ? plan.steps : 0;
    const int64_t step = plan.splits * team.ways();
    Pack<T> total = repeated(identity);
    if (kPlain && (args.inner == 1 ? args.length : args.inner) % kPackSize == 0 &&
        holds_packs(args.in.as<T>())) {
      const T* start = args.in.as<T>() + outer * args.length * args.inner + column;
      const int64_t stride = larger(args.inner, kPackSize);
      total = fold_terms<4>(
          first, end, step, total, [&](int64_t i) { return load_whole(start + i * stride); },
          combine);
    } else {
      total = fold_terms(
          first, end, step, total, [&](int64_t i) { return term_at(outer, i, column, identity); },
          combine);
    }
    total = team.fold_ways(total, combine);
    if (plan.splits > 1) {
      Pack<T>* own = partials + unit * plan.splits * team.lanes() + team.lane();
      if (team.way() == 0) own[split * team.lanes()] = total;
      if (!arrives_last(thread, tickets + unit, plan.splits)) return;
      const auto partial_at = [&](int64_t i) {
        const volatile T* partial = own[i * team.lanes()].at;
        return pack_of([&](int e) -> T { return partial[e]; });
      };
      total = team.fold_ways(
          fold_terms(team.way(), plan.splits, team.ways(), repeated(identity), partial_at, combine),
          combine);
    }
    if (!is_live || team.way() != 0) return;
    if (args.inner == 1) total.at[0] = fold_pack(total, kPackSize, combine);
    if (args.divisor != 1)
      total = pack_of([&](int e) { return total.at[e] / static_cast<T>(args.divisor); });
    store_pack(args.out.as<T>() + outer * args.inner + column, total, args.inner - column);
  }

 private:
  LACUNA_DEVICE Pack<T> term_at(int64_t outer, int64_t step, int64_t column, T identity) const {
    const bool by_row = args.inner == 1;
    const int64_t count = by_row ? args.length - step * kPackSize : args.inner - column;
    const auto first = [&](int k) {
      const int64_t* strides = terms.args.inputs[k].strides;
      return by_row ? step * kPackSize * strides[0] + outer * strides[1]
                    : column * strides[0] + step * strides[1] + outer * strides[2];
    };
    Pack<T> x;
    if constexpr (kPlain) {
      x = load_pack(args.in.as<T>() + first(0), count);
    } else {
      x = terms.compute(first, count);
    }
    return pack_of([&](int e) { return e < count ? x.at[e] : identity; });
  }
};

template <>
inline constexpr int kResidentBlocks<Reduce<float, false>> = 3;

}  // namespace lacuna::cuda
