#pragma once

// Softmax and standardisation, and their derivatives. A team reads its row once for each statistic
// and once more to write it, all but the first time from the cache.

#include <limits>

#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/cuda/kernels/team.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/standardize.h"

namespace lacuna::cuda {

/// One row of RowwiseArgs as a team sees it, or an empty one if its number is -1. With kGathered
/// its elements need not be adjacent.
template <class T, bool kGathered, class Thread>
class TeamRow {
 public:
  LACUNA_DEVICE TeamRow(const RowwiseArgs& args, const Team<Thread>& team, int64_t row,
                        int64_t length)
      : args_(args), team_(team), number_(row) {
    if (row < 0) return;
    const int64_t segment = kGathered ? row / args.width : row;
    column_ = row - segment * args.width;
    begin_ = kGathered ? args.offsets[segment] : segment * length;
    length_ = kGathered ? args.offsets[segment + 1] - begin_ : length;
  }

  LACUNA_DEVICE int64_t number() const { return number_; }
  LACUNA_DEVICE int64_t length() const { return length_; }
  LACUNA_DEVICE bool is_leader() const { return team_.rank() == 0 && length_ > 0; }

  /// Reduces `term(x, g)` over the row's elements and their gradients.
  template <class R, class Term>
  LACUNA_DEVICE T fold(const Term& term) const {
    const auto of_pack = [&](int64_t k) {
      return fold_pack(apply(term, k), length_ - k, Combine<R>());
    };
    return team_.fold_ways(fold_terms(team_.rank() * kPackSize, length_, team_.size() * kPackSize,
                                      R::template kIdentity<T>, of_pack, Combine<R>()),
                           Combine<R>());
  }

  template <class Result>
  LACUNA_DEVICE void write(const Result& result) const {
    for (int64_t k = team_.rank() * kPackSize; k < length_; k += team_.size() * kPackSize) {
      const Pack<T> y = apply(result, k);
      if constexpr (kGathered) {
        LACUNA_UNROLL
        for (int e = 0; e < kPackSize; ++e) {
          if (k + e < length_) args_.out.as<T>()[place_of(k + e)] = y.at[e];
        }
      } else {
        store_pack(args_.out.as<T>() + begin_ + k, y, length_ - k);
      }
    }
  }

  LACUNA_DEVICE T first() const { return length_ > 0 ? load(args_.in, 0).at[0] : 0; }

 private:
  LACUNA_DEVICE int64_t place_of(int64_t k) const {
    return args_.order[begin_ + k] * args_.width + column_;
  }

  LACUNA_DEVICE Pack<T> load(Input array, int64_t k) const {
    if (!kGathered) return load_pack(array.as<T>() + begin_ + k, length_ - k);
    if (args_.order.is_identity())
      return load_pack(array.as<T>() + place_of(k), length_ - k, args_.width);
    return pack_of([&](int e) { return array.as<T>()[place_of(smaller(k + e, length_ - 1))]; });
  }

  LACUNA_DEVICE Pack<T> gradient(int64_t k) const {
    if (args_.labels.is_identity()) return load(args_.gradient, k);
    const int64_t label = args_.labels[number_];
    return pack_of([&](int e) { return k + e == label ? args_.gradient.as<T>()[number_] : T{0}; });
  }

  // The function takes an element, and its gradient if it has a second parameter.
  template <class Function>
  LACUNA_DEVICE Pack<T> apply(const Function& function, int64_t k) const {
    const Pack<T> x = load(args_.in, k);
    if constexpr (requires { function(T{}); }) {
      return pack_of([&](int e) -> T { return function(x.at[e]); });
    } else {
      const Pack<T> g = gradient(k);
      return pack_of([&](int e) -> T { return function(x.at[e], g.at[e]); });
    }
  }

  const RowwiseArgs& args_;
  Team<Thread> team_;
  int64_t number_;
  int64_t column_ = 0;
  int64_t begin_ = 0;
  int64_t length_ = 0;
};

template <class T, bool kGathered>
struct Rowwise {
  /// A longer row of a ragged matrix is left to the whole block.
  static constexpr int64_t kMostForEachThread = 64;

  RowwiseArgs args;
  TeamShape shape;
  int64_t length;  // of equal segments

  template <class Thread>
  LACUNA_DEVICE void run(const Thread& thread) const {
    const int64_t rows = args.segments * args.width;
    const auto work = [&](const Team<Thread>& team, int64_t row) {
      apply(TeamRow<T, kGathered, Thread>(args, team, row, length));
    };
    if constexpr (kGathered) {
      const auto is_long = [&](int64_t row) {
        const int64_t segment = row / args.width;
        return args.offsets[segment + 1] - args.offsets[segment] >
               kMostForEachThread * shape.size();
      };
      for_each_ragged_row(thread, shape, rows, is_long, work);
    } else if (const Team team(thread, shape); !team.warp_is_beyond(rows)) {
      work(team, team.number() < rows ? team.number() : -1);
    }
  }

 private:
  template <class Row>
  LACUNA_DEVICE void apply(const Row& row) const {
    if constexpr (!kGathered) {
      if (args.function == RowFunction::kStandardize)
        return args.gradient.data ? fn::standardize_backward<T>(args, row)
                                  : fn::standardize<T>(args, row);
    }
    const bool logarithm = args.function == RowFunction::kLogSoftmax;
    args.gradient.data ? softmax_backward(row, logarithm) : softmax(row, logarithm);
  }

  // A row that is all −∞ is shifted by 0, and divided by 1. Any other sum is at least 1 already.
  template <class Row>
  LACUNA_DEVICE static void softmax(const Row& row, bool logarithm) {
    const T largest = row.template fold<fn::Max>([](T x) { return x; });
    const T shift = fn::Unmasked::apply(largest, largest);
    const T total =
        fn::maximum(T{1}, row.template fold<fn::Sum>([&](T x) { return fn::exp(x - shift); }));
    const T norm = logarithm ? fn::log(total) : 1 / total;
    row.write([&](T x) { return logarithm ? x - shift - norm : fn::exp(x - shift) * norm; });
  }

  template <class Row>
  LACUNA_DEVICE static void softmax_backward(const Row& row, bool logarithm) {
    const T total = row.template fold<fn::Sum>(
        [&](T y, T g) { return logarithm ? fn::Unmasked::apply(g, y) : fn::Weigh::apply(y, g); });
    row.write([&](T y, T g) {
      return logarithm ? fn::LogSoftmaxBackward::apply(g, y, total)
                       : fn::SoftmaxBackward::apply(g, y, total);
    });
  }
};

}  // namespace lacuna::cuda
