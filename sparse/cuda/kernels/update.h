#pragma once

#include <concepts>

#include "lacuna/sparse/cuda/kernels/spmm.h"
#include "lacuna/tensor/cuda/kernels/update.h"

namespace lacuna::cuda {

/// The second pass of an SpMM, whose sums go straight into an update.
///
/// There is a team for each entry, and the one at the first entry of a row does that row. So no one
/// needs to know how many rows there are. With `all_rows` there is a team for each row of the
/// table.
template <class Rule, class T>
struct SumAndUpdate {
  Rule rule;
  Updater<T> updater;
  SpmmArgs sums;
  RowStep step;
  Partials<T> partials;
  TeamShape shape;
  int64_t tiles;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const Team team(thread, shape);
    if (updater.is_halted(thread.block() == 0 && thread.rank() == 0)) return;
    const Run own = run_of(team.number());
    if (!team.anyone(own.row >= 0)) return;

    // A step for the whole row first sums it all. That is kept if there is only one tile.
    const int64_t width = sums.width;
    const int64_t measured = has_step() ? tiles : 0;
    Pack<T> gradient = {};
    T measure = 0;
    T divisor = 1;
    for (int64_t turn = 0; turn < measured + tiles; ++turn) {
      const int64_t tile = turn < measured ? turn : turn - measured;
      const int64_t column = (tile * team.lanes() + team.lane()) * kPackSize;
      if (turn == 0 || tiles > 1)
        gradient =
            fold_row<fn::Sum, T, int32_t>(team, sums, partials, 0, column, own.begin, own.end);
      if (turn < measured) {
        if (column < width) measure += measure_of(gradient, width - column);
        if (turn < measured - 1) continue;
        measure = team.fold_lanes(measure, Combine<fn::Sum>());
        divisor = team.from_lane(add_to_row_sum(team, own.row, measure), 0);
      } else if (own.row >= 0 && team.way() == 0 && column < width) {
        apply(own.row * width + column, width - column, gradient, measure, divisor);
      }
    }
  }

 private:
  struct Run {
    int64_t row = -1;
    int64_t begin = 0;
    int64_t end = 0;
  };

  LACUNA_DEVICE bool has_step() const {
    return (std::same_as<Rule, fn::Adam> || std::same_as<Rule, fn::Adagrad>) &&
           step != RowStep::kNone;
  }

  LACUNA_DEVICE Run run_of(int64_t number) const {
    const UpdateArgs& args = updater.args;
    const IndexInput rows = args.listed_rows;
    if (number >= (args.all_rows ? args.rows : args.listed)) return {};
    const int64_t row = args.all_rows ? number : rows[number];
    if (!args.all_rows && (row == args.rows || (number > 0 && rows[number - 1] == row))) return {};
    const int64_t begin = args.all_rows ? updater.seek(row) : number;
    // Most runs are short, so the end is found by galloping.
    int64_t reach = 1;
    while (begin + reach < args.listed && rows[begin + reach] == row) reach *= 2;
    return {row, begin, begin + first_where(smaller(reach, args.listed - begin), [&](int64_t i) {
                          return rows[begin + i] != row;
                        })};
  }

  LACUNA_DEVICE static T measure_of(const Pack<T>& gradient, int64_t count) {
    const auto term = [&](int e) {
      return std::same_as<Rule, fn::Adagrad> ? fn::Square::apply(gradient.at[e])
                                             : fn::abs(gradient.at[e]);
    };
    return fold_pack(pack_of(term), count, Combine<fn::Sum>());
  }

  template <class Team>
  LACUNA_DEVICE T add_to_row_sum(const Team& team, int64_t row, T squares) const {
    if constexpr (std::same_as<Rule, fn::Adagrad>) {
      if (row >= 0 && team.rank() == 0)
        return fn::row_wise_divisor(updater.state(0)[row], squares, sums.width, rule.eps);
    }
    return 1;
  }

  LACUNA_DEVICE void apply(int64_t first, int64_t count, const Pack<T>& gradient, T measure,
                           T divisor) const {
    if constexpr (std::same_as<Rule, fn::Adagrad>) {
      if (has_step()) {
        return updater.apply(fn::Descent{rule.rate, 0}, first, count,
                             pack_of([&](int e) { return gradient.at[e] / divisor; }));
      }
    }
    if (!has_step() || measure != 0) updater.apply(rule, first, count, gradient);
  }
};

// With a budget for three blocks, these would spill.
template <>
inline constexpr int kResidentBlocks<SumAndUpdate<fn::Adam, float>> = 2;
template <bool kFull>
inline constexpr int kResidentBlocks<SumAndUpdate<fn::RmsProp<kFull>, float>> = 2;

}  // namespace lacuna::cuda
