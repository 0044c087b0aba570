#pragma once

#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/ranking.h"

namespace lacuna::cuda {

/// The top k of each of a row's `pieces` chunks, as [rows, pieces, k], by a tournament: each thread
/// of a team offers its best element, and only the winner looks for another. The last chunk also
/// takes the remainder.
template <class T>
struct SelectBest {
  TopKArgs args;
  TeamShape shape;
  int64_t pieces;
  const int64_t* origins;  // if given, the position that stands for each element
  T* best_values;          // if wanted

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, shape);
    if (team.warp_is_beyond(args.rows * pieces)) return;
    const bool is_live = team.number() < args.rows * pieces;
    const int64_t piece = team.number() % pieces;
    const int64_t row_start = team.number() / pieces * args.length;
    const int64_t begin = piece * (args.length / pieces);
    const int64_t end = !is_live              ? 0
                        : piece == pieces - 1 ? args.length
                                              : begin + args.length / pieces;

    const Entrant nobody = {0, -1};
    const auto better = [&](Entrant a, Entrant b) { return is_before(a, b) ? a : b; };
    const auto best_after = [&](Entrant taken) {
      Entrant best = nobody;
      for (int64_t i = begin + team.rank(); i < end; i += team.size()) {
        const Entrant next = {args.in.as<T>()[row_start + i], i};
        if (taken.position < 0 || is_before(taken, next)) best = better(best, next);
      }
      return best;
    };
    Entrant own = best_after(nobody);
    for (int64_t place = 0; place < args.k; ++place) {
      const Entrant winner = team.fold_ways(own, better);
      if (!is_live || winner.position != own.position) continue;
      const int64_t at = team.number() * args.k + place;
      args.out[at] = origins ? origins[row_start + own.position] : own.position;
      if (best_values) best_values[at] = own.value;
      own = best_after(own);
    }
  }

 private:
  struct Entrant {
    T value;
    int64_t position;
  };

  LACUNA_DEVICE bool is_before(Entrant a, Entrant b) const {
    if (a.position < 0 || b.position < 0) return b.position < 0;
    return fn::beats(a.value, b.value, args.largest) ||
           (a.position < b.position && !fn::beats(b.value, a.value, args.largest));
  }
};

}  // namespace lacuna::cuda
