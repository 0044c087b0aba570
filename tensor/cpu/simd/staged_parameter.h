#pragma once

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/kernels/stochastic_rounding.h"

namespace lacuna::cpu {

inline constexpr int64_t kStagedNumbers = 1024;

/// A parameter of any dtype, as numbers of type T.
template <class T, Isa = kIsa>
class StagedParameter {
 public:
  /// With a seed, a half type is rounded stochastically.
  StagedParameter(Output parameter, uint32_t seed) : parameter_(parameter), seed_(seed) {}

  /// Calls `change(elements, done, size)` for `count` elements from `start` on. A narrower dtype is
  /// widened a piece at a time, and then rounded back.
  template <class Change>
  void change(int64_t start, int64_t count, const Change& change) {
    const bool is_narrow = parameter_.dtype != kDTypeOf<T>;
    const int64_t piece = is_narrow ? kStagedNumbers : count;
    for (int64_t done = 0; done < count; done += piece) {
      const int64_t size = smaller(piece, count - done);
      if (is_narrow) convert_piece</*kWidens=*/true>(start + done, size);
      change(is_narrow ? staged_ : parameter_.as<T>() + start + done, done, size);
      if (is_narrow) convert_piece</*kWidens=*/false>(start + done, size);
    }
  }

 private:
  template <bool kWidens>
  [[gnu::noinline, gnu::flatten]] void convert_piece(int64_t start, int64_t size) {
    if constexpr (std::same_as<T, float>) {
      const auto convert_halves = [&, seed = seed_]<class H>(H* stored) {
        if (kWidens) return convert_run<kIsa>(staged_, stored, size);
        for (int64_t i = 0; seed != 0 && i < size; ++i)
          staged_[i] = fn::round_stochastically(staged_[i], kDTypeOf<H>, seed, start + i);
        convert_run<kIsa>(stored, staged_, size);
      };
      parameter_.dtype == kHalf ? convert_halves(parameter_.as<Half>() + start)
                                : convert_halves(parameter_.as<BFloat16>() + start);
    } else if constexpr (kWidens) {
      convert_tile(Output::of(staged_), {0, 1}, parameter_ + start, {0, 1}, 1, size);
    } else {
      convert_tile(parameter_ + start, {0, 1}, Output::of(staged_), {0, 1}, 1, size);
    }
  }

  Output parameter_;
  uint32_t seed_;
  alignas(64) T staged_[kStagedNumbers];
};

}  // namespace lacuna::cpu
