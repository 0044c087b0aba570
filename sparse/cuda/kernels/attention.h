#pragma once

#include "lacuna/sparse/kernels/attention.h"
#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/elementwise.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::cuda {

/// A pass of attention. A team takes one row of one plane: its lanes take the columns, and its ways
/// the entries. A row that is wider than a warp's packs is cut into tiles, each of which computes
/// the scores for itself.
template <class T, AttentionPass kPass>
struct Attend {
  static constexpr int64_t kLongestShortRow = 1024;

  AttentionArgs args;
  TeamShape shape;
  int64_t tiles;

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const auto row_of = [&](int64_t item) { return item / tiles % args.rows; };
    const auto is_long = [&](int64_t item) {
      return args.offsets[row_of(item) + 1] - args.offsets[row_of(item)] > kLongestShortRow;
    };
    for_each_ragged_row(thread, shape, args.batch * args.heads * args.rows * tiles, is_long,
                        [&](const auto& given, int64_t item) {
                          const Team team(thread, {given.size_bits, shape.lane_bits});
                          const int64_t own = larger(item, 0);
                          const int64_t row = row_of(own);
                          const Job job = {
                              .plane = args.plane(own / tiles / args.rows),
                              .row = row,
                              .first = args.offsets[row] + team.way(),
                              .end = item < 0 ? 0 : args.offsets[row + 1],
                              .column = (own % tiles * team.lanes() + team.lane()) * kPackSize,
                              .stores = item >= 0 && team.way() == 0};
                          if constexpr (kPass == AttentionPass::kForward) attend(team, job);
                          if constexpr (kPass == AttentionPass::kKeys) differentiate_key(team, job);
                          if constexpr (kPass == AttentionPass::kQueries)
                            differentiate_query(team, job);
                        });
  }

 private:
  struct Job {
    Plane plane;
    int64_t row;
    int64_t first;  // this way's first entry
    int64_t end;
    int64_t column;  // this lane's first
    bool stores;
  };

  // Each way keeps an online softmax of its own entries, and they are merged at the end.
  template <class Team>
  LACUNA_DEVICE void attend(const Team& team, const Job& job) const {
    const auto shift_for = [](T top) { return top == fn::kLowest<T> ? T{0} : top; };
    T top = fn::kLowest<T>;
    T total = 0;
    Pack<T> sum = repeated(T{0});
    for (int64_t k = job.first; team.anyone(k < job.end); k += team.ways()) {
      const T own = score(team, job, k, args.queries, args.keys);
      if (k >= job.end) continue;
      const T before = top;
      top = fn::maximum(top, own);
      const T carry = fn::exp(before - shift_for(top));
      const T weight = fn::exp(own - shift_for(top));
      total = total * carry + weight;
      sum = plus_row(scaled(sum, carry), weight * kept(job, k), job, k, args.values,
                     args.value_width);
    }
    const T shift = shift_for(team.fold_ways(top, Combine<fn::Max>()));
    const T carry = fn::exp(top - shift);
    const T norm = 1 / fn::maximum(T{1}, team.fold_ways(total * carry, Combine<fn::Sum>()));
    store(team, job, scaled(sum, carry), norm, args.like_values, args.value_width);
    if (!job.stores || job.column > 0) return;
    args.statistics.row<T>(job.plane, job.row)[kShift] = shift;
    args.statistics.row<T>(job.plane, job.row)[kNorm] = norm;
  }

  template <class Team>
  LACUNA_DEVICE void differentiate_key(const Team& team, const Job& job) const {
    Pack<T> by_key = repeated(T{0});
    Pack<T> by_value = by_key;
    for (int64_t k = job.first; team.anyone(k < job.end); k += team.ways()) {
      const T own = score(team, job, k, args.keys, args.queries);
      const T by_weight = dot(team, job, k, args.values, args.gradient, args.value_width);
      if (k >= job.end) continue;
      const T* statistics = args.statistics.row<T>(job.plane, args.others[k]);
      const T weight = fn::exp(own - statistics[kShift]) * statistics[kNorm];
      const T factor = kept(job, k);
      const T slope = fn::Weigh::apply(weight, factor * by_weight - statistics[kOverlap]);
      if (job.column == 0) *args.slopes.row<T>(job.plane, k) = slope;
      by_key = plus_row(by_key, slope, job, k, args.queries, args.key_width);
      by_value = plus_row(by_value, weight * factor, job, k, args.gradient, args.value_width);
    }
    store(team, job, by_key, static_cast<T>(args.scale), args.like_keys, args.key_width);
    store(team, job, by_value, 1, args.like_values, args.value_width);
  }

  template <class Team>
  LACUNA_DEVICE void differentiate_query(const Team& team, const Job& job) const {
    const auto term = [&](int64_t k) {
      return plus_row(repeated(T{0}), *args.slopes.row<T>(job.plane, args.order[k]), job, k,
                      args.keys, args.key_width);
    };
    store(team, job,
          fold_terms(job.first, job.end, team.ways(), repeated(T{0}), term, Combine<fn::Sum>()),
          static_cast<T>(args.scale), args.like_keys, args.key_width);
  }

  // A way that has run out of entries still takes part in the shuffles.
  template <class Team>
  LACUNA_DEVICE T dot(const Team& team, const Job& job, int64_t k, const ByHead<Input>& own,
                      const ByHead<Input>& other, int64_t width) const {
    T part = 0;
    for (int64_t j = team.lane() * kPackSize; k < job.end && j < width;
         j += team.lanes() * kPackSize) {
      const Pack<T> a = load_pack(own.row<T>(job.plane, job.row) + j, width - j);
      const Pack<T> b = load_pack(other.row<T>(job.plane, args.others[k]) + j, width - j);
      part += fold_pack(Combine<fn::Mul>()(a, b), width - j, Combine<fn::Sum>());
    }
    return team.fold_lanes(part, Combine<fn::Sum>());
  }

  template <class Team>
  LACUNA_DEVICE T score(const Team& team, const Job& job, int64_t k, const ByHead<Input>& own,
                        const ByHead<Input>& other) const {
    const T product = dot(team, job, k, own, other, args.key_width) * static_cast<T>(args.scale);
    return k < job.end && args.bias.is_given()
               ? product + *args.bias.row<T>(job.plane, args.order[k])
               : product;
  }

  LACUNA_DEVICE T kept(const Job& job, int64_t k) const {
    return args.dropout.is_given() ? *args.dropout.row<T>(job.plane, args.order[k]) : 1;
  }

  LACUNA_DEVICE static Pack<T> scaled(const Pack<T>& x, T factor) {
    return Combine<fn::Mul>()(x, repeated(factor));
  }

  LACUNA_DEVICE Pack<T> plus_row(const Pack<T>& sum, T weight, const Job& job, int64_t k,
                                 const ByHead<Input>& other, int64_t width) const {
    if (job.column >= width) return sum;
    const Pack<T> x =
        load_pack(other.row<T>(job.plane, args.others[k]) + job.column, width - job.column);
    return pack_of([&](int e) { return fn::multiply_add(weight, x.at[e], sum.at[e]); });
  }

  template <class Team>
  LACUNA_DEVICE void store(const Team& team, const Job& job, const Pack<T>& part, T factor,
                           const ByHead<Output>& out, int64_t width) const {
    const Pack<T> sum = team.fold_ways(part, Combine<fn::Sum>());
    if (job.stores && job.column < width)
      store_pack(out.row<T>(job.plane, job.row) + job.column, scaled(sum, factor),
                 width - job.column);
  }
};

}  // namespace lacuna::cuda
