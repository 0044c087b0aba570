#pragma once

#include <concepts>

#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/stochastic_rounding.h"
#include "lacuna/tensor/runtime/cuda/control_words.h"

namespace lacuna::cuda {

/// Calls `change(e, parameter, states)` for each element of some packs.
template <class T, class Change>
LACUNA_DEVICE void change_each(Pack<T>& parameter, Pack<T> (&states)[fn::kMaxStates],
                               const Change& change) {
  LACUNA_UNROLL
  for (int e = 0; e < kPackSize; ++e) {
    T own[] = {states[0].at[e], states[1].at[e], states[2].at[e]};
    change(e, parameter.at[e], own);
    LACUNA_UNROLL
    for (int s = 0; s < fn::kMaxStates; ++s) states[s].at[e] = own[s];
  }
}

/// Stores elements of a parameter. With a seed, a half type is rounded stochastically.
template <class T>
LACUNA_DEVICE void store_rounded(Output parameter, uint32_t seed, int64_t first, Pack<T> x,
                                 int64_t count) {
  if constexpr (std::same_as<T, float>) {
    if (seed != 0) {
      x = pack_of([&](int e) {
        return fn::round_stochastically(x.at[e], parameter.dtype, seed, first + e);
      });
    }
  }
  store_as(parameter, first, x, count);
}

/// What every kernel that updates a parameter does.
template <class T>
struct Updater {
  explicit Updater(const UpdateArgs& given)
      : args(given), halt(given.is_training ? error_word() : nullptr) {}

  /// Whether the update is to be left out, because the device has met a bad index.
  LACUNA_DEVICE bool is_halted(bool is_first_thread) const {
    if (!halt || *halt == 0) return false;
    if (is_first_thread && args.omissions) ++*args.omissions;
    return true;
  }

  /// Where a row first appears among the listed ones, or would.
  LACUNA_DEVICE int64_t seek(int64_t row) const {
    return first_where(args.listed, [&](int64_t i) { return args.listed_rows[i] >= row; });
  }

  /// Updates up to four of the `count` elements from `first` on.
  template <class Rule>
  LACUNA_DEVICE void apply(const Rule& rule, int64_t first, int64_t count,
                           const Pack<T>& gradient) const {
    Pack<T> parameter = load_as<T>(args.parameter, first, count);
    Pack<T> states[fn::kMaxStates] = {};
    LACUNA_UNROLL
    for (int s = 0; s != Rule::kStates; ++s) states[s] = load_pack(state(s) + first, count);
    change_each(parameter, states, [&](int e, T& p, T* own) { rule(p, gradient.at[e], own); });
    store_rounded(args.parameter, args.rounding_seed, first, parameter, count);
    LACUNA_UNROLL
    for (int s = 0; s != Rule::kStates; ++s) store_pack(state(s) + first, states[s], count);
  }

  LACUNA_DEVICE T* state(int s) const { return args.states[s].template as<T>(); }

  UpdateArgs args;
  const uint32_t* halt;
};

/// Updates one pack of a row: of the listed rows or, with `all_rows`, of all.
template <class Rule, class T>
struct UpdatePack {
  Rule rule;
  Updater<T> updater;
  int64_t packs;  // in a row

  LACUNA_DEVICE void operator()(int64_t thread) const {
    if (updater.is_halted(thread == 0)) return;
    const UpdateArgs& args = updater.args;
    const int64_t number = thread < packs ? 0 : thread / packs;
    const int64_t column = (thread - number * packs) * kPackSize;
    const int64_t row = args.all_rows ? number : args.listed_rows[number];
    const int64_t i = args.all_rows ? updater.seek(row) : number;
    const int64_t count = args.width - column;
    const bool is_listed = i < args.listed && args.listed_rows[i] == row;
    updater.apply(
        rule, row * args.width + column, count,
        is_listed ? load_as<T>(args.gradient, i * args.width + column, count) : repeated(T{0}));
  }
};

}  // namespace lacuna::cuda
