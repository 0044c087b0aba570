#pragma once

#include <cstdint>
#include <limits>

#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna {

/// The ways in which kernels fold many elements into one.
enum class Fold : uint8_t { kSum, kMax, kMin, kProduct };

namespace fn {

template <class T>
inline constexpr T kHighest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::max();

template <class T>
inline constexpr T kLowest =
    std::numeric_limits<T>::has_infinity ? -kHighest<T> : std::numeric_limits<T>::lowest();

// A reduction is a binary functor with an identity.
struct Sum : Add {
  template <class T>
  static constexpr T kIdentity = 0;
};

struct Max : Maximum {
  template <class T>
  static constexpr T kIdentity = kLowest<T>;
};

struct Min : Minimum {
  template <class T>
  static constexpr T kIdentity = kHighest<T>;
};

struct Product : Mul {
  template <class T>
  static constexpr T kIdentity = 1;
};

}  // namespace fn

using FoldFunctors = TypeList<fn::Sum, fn::Max, fn::Min, fn::Product>;

/// Calls `visitor(F{})` with the functor of a fold.
template <class Visitor>
void visit_fold(Fold fold, const Visitor& visitor) {
  FoldFunctors::visit(static_cast<int>(fold), visitor);
}

/// The same in a CUDA thread.
template <class Visitor>
LACUNA_PORTABLE void branch_on_fold(Fold fold, const Visitor& visitor) {
  FoldFunctors::branch(static_cast<int>(fold), visitor);
}

}  // namespace lacuna
