#pragma once

// The derivative of a maximum or a minimum over each row's terms, weight × x. No argmax is stored:
// a term is a winner if recomputing it gives the row's result. V is a SIMD vector, or one number.

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/support/type_list.h"
#include "lacuna/tensor/types/half.h"

namespace lacuna::fn {

/// An entry's number as a floating-point tag, so that SIMD lanes can compare it. For float the
/// number becomes the bit pattern, which keeps the tags distinct and ordered for every Int index.
template <std::floating_point T>
LACUNA_PORTABLE T entry_tag(int64_t entry) {
  if constexpr (std::same_as<T, float>)
    return same_bits<float>(static_cast<uint32_t>(entry) + (1U << 23));
  return static_cast<T>(entry);
}

// Each of these is a reduction over a row's entries, with its own `term`. `gathered` and `target`
// are read from the row that an entry selects, and `own` from the row that is being computed.

/// How many terms reach the row's extreme, which is `own`.
struct CountWinners : Sum {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = false;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V /*tag*/, V gathered, V own, V /*target*/) {
    return select(weight * gathered == own, V(1), V(0));
  }
};

/// The tag of the first term that reaches the row's extreme.
struct FirstWinner : Min {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = false;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V tag, V gathered, V own, V /*target*/) {
    return select(weight * gathered == own, tag, V(kInfinity));
  }
};

/// The gradient of x, computed on the transpose: sums the gradients of the rows whose extreme this
/// element of x (`own`) reached.
struct SumWhereWon : Sum {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = true;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V /*tag*/, V gathered, V own, V target) {
    return select(weight * own == target, weight * gathered, V(0));
  }
};

/// The same, but only for the rows in which this entry was the first to reach the extreme.
struct SumWhereFirst : Sum {
  static constexpr bool kReadsOwn = false;
  static constexpr bool kReadsTarget = true;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V tag, V gathered, V /*own*/, V target) {
    return select(tag == target, weight * gathered, V(0));
  }
};

using WinnerFolds = TypeList<CountWinners, FirstWinner, SumWhereWon, SumWhereFirst>;

template <class R>
concept WinnerFold = requires { R::kReadsOwn; };

/// One column's part of the gradient of an entry's weight.
template <class V>
LACUNA_PORTABLE V weight_gradient(bool by_tag, V weight, V tag, V gradient, V x, V target) {
  return select((by_tag ? tag : weight * x) == target, Weigh::apply(gradient, x), V(0));
}

}  // namespace lacuna::fn
