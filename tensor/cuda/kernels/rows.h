#pragma once

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/stochastic_rounding.h"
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

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    const int64_t column = thread % args.width;
    const int64_t i = thread / args.width % args.count;
    const int64_t plane = thread / args.width / args.count;
    args.out.as<Word>()[(plane * args.out_rows + args.to[i]) * args.width + column] =
        args.in.as<Word>()[(plane * args.in_rows + args.from[i]) * args.in_stride + column];
  }
};

/// Updates one element: of the listed rows or, with `all_rows`, of all.
template <class Rule, class T>
struct UpdateElement {
  Rule rule;
  UpdateArgs args;

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    int64_t at = thread;           // in the parameter
    int64_t gradient_at = thread;  // -1 for a gradient of zero
    if (args.listed < args.rows) {
      const int64_t row = thread / args.width;
      const int64_t column = thread % args.width;
      if (args.all_rows) {
        const int64_t i =
            first_where(args.listed, [&](int64_t k) { return args.listed_rows[k] >= row; });
        gradient_at = i < args.listed && args.listed_rows[i] == row ? i * args.width + column : -1;
      } else {
        at = args.listed_rows[row] * args.width + column;
      }
    }
    T parameter = Input(args.parameter).load<T>(at);
    T states[fn::kMaxStates] = {};
    for (int s = 0; s < Rule::kStates; ++s) states[s] = args.states[s].as<T>()[at];
    rule(parameter, gradient_at < 0 ? T{0} : args.gradient.load<T>(gradient_at), states);
    if constexpr (std::same_as<T, float>) {
      if (args.rounding_seed != 0)
        parameter =
            fn::round_stochastically(parameter, args.parameter.dtype, args.rounding_seed, at);
    }
    args.parameter.store(at, parameter);
    for (int s = 0; s < Rule::kStates; ++s) args.states[s].as<T>()[at] = states[s];
  }
};

}  // namespace lacuna::cuda
