#pragma once

#include <concepts>

#include "lacuna/tensor/cuda/kernels/pack.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna::cuda {

template <class F, class... Listed>
inline constexpr bool kIsAmong = (std::same_as<F, Listed> || ...);

/// These functors need local memory or many registers. They get a kernel apart, so that they do not
/// slow the others.
template <class F>
inline constexpr bool kIsHeavy =
    kIsAmong<F, fn::Sin, fn::Cos, fn::Tan, fn::Asin, fn::Acos, fn::Atan2, fn::Sinh, fn::Cosh,
             fn::Asinh, fn::Acosh, fn::Atanh, fn::BoxMuller, fn::Pow, fn::Fmod, fn::Remainder,
             fn::FloorDivide, fn::Quotient, fn::FloorQuotient>;

inline bool is_heavy(int functor) {
  bool found = false;
  fn::Elementwise::visit(functor, [&]<class F>(F) { found = kIsHeavy<F>; });
  return found;
}

/// Computes an elementwise operation in T, a pack at a time along the innermost loop.
///
/// The functor is chosen inside the kernel, by a few branches that all threads take alike. That
/// keeps the number of kernels small, and costs little beside the memory traffic.
template <class T, bool kHeavy = false>
struct Terms {
  explicit Terms(const MapArgs& given) : args(given) {
    for (int k = 0; k < args.arity; ++k) {
      if (!args.inputs[k].elements.data) numbers[k] = args.inputs[k].number.to<T>();
    }
  }

  /// Operand k starts at its element `first(k)`, and has `count` elements left.
  template <class First>
  LACUNA_DEVICE Pack<T> compute(const First& first, int64_t count) const {
    const auto operand = [&](int k) {
      const MapArgs::Operand& input = args.inputs[k];
      if (k >= args.arity || !input.elements.data) return repeated(numbers[k]);
      return load_as<T>(input.elements, first(k), count, input.strides[0]);
    };
    const Pack<T> x[] = {operand(0), operand(1), operand(2)};
    Pack<T> y = x[0];
    fn::Elementwise::branch(args.functor, [&]<class F>(F) {
      if constexpr (fn::kComputesIn<F, T> && kIsHeavy<F> == kHeavy) {
        LACUNA_UNROLL
        for (int e = 0; e < kPackSize; ++e)
          y.at[e] = fn::apply_to<F>([&](int k) { return x[k].at[e]; });
      }
    });
    return y;
  }

  MapArgs args;
  T numbers[MapArgs::kMaxInputs] = {};
};

/// Writes one pack of an elementwise operation's result.
template <class T, bool kHeavy>
struct Map {
  Terms<T, kHeavy> terms;
  int64_t packs;               // along the innermost loop
  const uint32_t* error_word;  // if the result is a parameter

  LACUNA_DEVICE void operator()(int64_t thread) const {
    if (error_word && *error_word != 0) return;
    const MapArgs& args = terms.args;
    int64_t rest = thread < packs ? 0 : thread / packs;
    const int64_t column = (thread - rest * packs) * kPackSize;
    int64_t place = column * args.out_strides[0];
    int64_t firsts[MapArgs::kMaxInputs];
    LACUNA_UNROLL
    for (int k = 0; k < MapArgs::kMaxInputs; ++k) firsts[k] = column * args.inputs[k].strides[0];
    for (int d = 1; rest > 0; ++d) {
      const int64_t outer = rest < args.sizes[d] ? 0 : rest / args.sizes[d];
      const int64_t index = rest - outer * args.sizes[d];
      place += index * args.out_strides[d];
      LACUNA_UNROLL
      for (int k = 0; k < MapArgs::kMaxInputs; ++k) firsts[k] += index * args.inputs[k].strides[d];
      rest = outer;
    }
    const int64_t count = args.sizes[0] - column;
    store_as(args.out, place, terms.compute([&](int k) { return firsts[k]; }, count), count,
             args.out_strides[0]);
  }
};

}  // namespace lacuna::cuda
