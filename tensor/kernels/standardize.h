#pragma once

// RowFunction::kStandardize and its derivative, for every back end.
//
// A Row has `fold<R>(term)` and `write(term)`, which call `term(x)`, or `term(y, g)` for a
// derivative, with numbers or with vectors of them. It also has its `length()`, its `first()`
// element, its `number()`, and `is_leader()`, which holds for one of the threads that share it.

#include <cmath>
#include <limits>

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/elementwise.h"

namespace lacuna::fn {

/// A normal power of two that takes `x` near to 1.
template <class T>
LACUNA_PORTABLE T inverse_power_of_two(T x) {
  constexpr int kLimit = std::numeric_limits<T>::max_exponent - 2;
  const int exponent = x > 0 ? std::ilogb(x) : 0;
  return std::ldexp(T{1}, exponent > kLimit ? -kLimit : exponent < -kLimit ? kLimit : -exponent);
}

/// The row is scaled by a power of two, so that its squares neither overflow nor underflow, and is
/// measured from its first element, so that a large mean does not cancel.
template <class T, class Row>
LACUNA_DEVICE void standardize(const RowwiseArgs& args, const Row& row) {
  const auto count = static_cast<T>(row.length());
  const auto eps = static_cast<T>(args.eps);
  const T size = maximum(row.template fold<Max>([](auto x) { return abs(x); }), sqrt(eps));
  const T shrink = size > T(0x1p-20) && size < T(0x1p20) ? 1 : inverse_power_of_two(size);
  const T pivot = row.first() * shrink;
  const auto shifted = [=]<class V>(V x) { return x * V(shrink) - V(pivot); };
  const T mean = row.template fold<Sum>(shifted) / count;
  const T variance = row.template fold<Sum>([&]<class V>(V x) {
    return SquaredError::apply(shifted(x), V(mean));
  }) / count;
  // The scaled eps may have underflowed, which matters only in a constant row.
  const T scale = 1 / sqrt(variance == 0 ? eps : variance + eps * shrink * shrink);
  if (row.is_leader()) args.scales.as<T>()[row.number()] = variance == 0 ? scale : scale * shrink;
  row.write([&]<class V>(V x) { return Standardize::apply(shifted(x), V(mean), V(scale)); });
}

template <class T, class Row>
LACUNA_DEVICE void standardize_backward(const RowwiseArgs& args, const Row& row) {
  const auto count = static_cast<T>(row.length());
  const T along = row.template fold<Sum>([](auto y, auto g) { return Weigh::apply(g, y); }) / count;
  const T shift = row.template fold<Sum>([](auto /*y*/, auto g) { return g; }) / count;
  row.write([&]<class V>(V y, V g) {
    return Standardize::apply(SubScaled::apply(g, y, V(along)), V(shift),
                              V(args.scales.as<T>()[row.number()]));
  });
}

}  // namespace lacuna::fn
