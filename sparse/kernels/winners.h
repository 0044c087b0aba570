#pragma once

// The derivative of a maximum or a minimum over each row's terms, weight × x. It needs no list of
// the winners, since a term has won if computing it again gives the result. V is a vector of lanes,
// or one number.

#include <concepts>
#include <cstdint>

#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/support/type_list.h"
#include "lacuna/tensor/types/half.h"

namespace lacuna::fn {

/// An entry's number as a real, so that lanes can compare it. A float takes its bits, which keeps
/// the numbers distinct and in order for as long as they fit in an Int index.
template <std::floating_point T>
LACUNA_PORTABLE T entry_tag(int64_t entry) {
  if constexpr (std::same_as<T, float>)
    return same_bits<float>(static_cast<uint32_t>(entry) + (1U << 23));
  return static_cast<T>(entry);
}

// Each of these is a fold over a row's entries, with a term of its own. `gathered` and `target`
// come from the row that an entry names, and `own` from the row that is being computed.

/// How many terms reach the row's extreme, which is `own`.
struct CountWinners : Sum {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = false;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V /*tag*/, V gathered, V own, V /*target*/) {
    return select(weight * gathered == own, V(1), V(0));
  }
};

/// The tag of the first that does.
struct FirstWinner : Min {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = false;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V tag, V gathered, V own, V /*target*/) {
    return select(weight * gathered == own, tag, V(kInfinity));
  }
};

/// On the transpose, the gradient of x, which is `own`. It is gathered where x reached the extreme.
struct SumWhereWon : Sum {
  static constexpr bool kReadsOwn = true;
  static constexpr bool kReadsTarget = true;

  template <class V>
  LACUNA_PORTABLE static V term(V weight, V /*tag*/, V gathered, V own, V target) {
    return select(weight * own == target, weight * gathered, V(0));
  }
};

/// The same where the entry was the first to reach it.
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
