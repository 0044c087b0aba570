#pragma once

#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/cuda/kernels/update.h"
#include "lacuna/tensor/kernels/idle_steps.h"

namespace lacuna::cuda {

/// A team settles one listed row. If the row is listed twice, it belongs to the team that changes
/// its stamp.
template <class T>
struct SettleRow {
  SettleArgs args;
  TeamShape shape;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, shape);
    if (team.warp_is_beyond(args.listed)) return;
    const int64_t row =
        team.number() < args.listed ? args.first_row + args.listed_rows[team.number()] : args.rows;
    const bool claims = row < args.rows && team.lane() == 0;
    const uint32_t stamp =
        team.from_lane(claims ? thread.swap_in(args.stamps + row, args.new_stamp) : args.now, 0);
    if (stamp >= args.now) return;
    const fn::CatchUp<T, T> catch_up(reinterpret_cast<const fn::Gap<T>*>(args.gaps)[stamp]);
    for (int64_t column = team.lane() * kPackSize; column < args.width;
         column += team.lanes() * kPackSize)
      settle_pack(catch_up, row * args.width + column, args.width - column);
  }

 private:
  LACUNA_DEVICE void settle_pack(const fn::CatchUp<T, T>& catch_up, int64_t first,
                                 int64_t count) const {
    Pack<T> parameter = load_as<T>(args.parameter, first, count);
    Pack<T> states[fn::kMaxStates] = {};
    LACUNA_UNROLL
    for (int s = 0; s < fn::kMaxStates; ++s) {
      if (args.states[s].data) states[s] = load_pack(args.states[s].as<T>() + first, count);
    }
    Pack<T> reaches = states[1];
    catch_up.find_reaches(reaches.at);
    change_each(parameter, states,
                [&](int e, T& p, T* state) { catch_up(p, state, reaches.at[e]); });
    store_rounded(args.parameter, args.rounding_seed, first, parameter, count);
    LACUNA_UNROLL
    for (int s = 0; s < fn::kMaxStates; ++s) {
      if (args.states[s].data) store_pack(args.states[s].as<T>() + first, states[s], count);
    }
  }
};

}  // namespace lacuna::cuda
