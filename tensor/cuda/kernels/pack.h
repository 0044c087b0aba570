#pragma once

// A thread works on four adjacent elements at a time, so that one instruction loads 16 bytes of
// floats. Which four depends on their indices alone. Where they lie decides only how they are
// loaded, and so never changes a result.

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

inline constexpr int kPackSize = 4;

template <class T>
struct alignas(sizeof(T) < 4 ? kPackSize * sizeof(T) : 16) Pack {
  T at[kPackSize];
};

/// Makes a pack of `element(0)`, `element(1)`, ...
template <class Element>
LACUNA_DEVICE auto pack_of(const Element& element) {
  return Pack<decltype(element(0))>{{element(0), element(1), element(2), element(3)}};
}

template <class T>
LACUNA_DEVICE Pack<T> repeated(T x) {
  return {{x, x, x, x}};
}

/// A binary functor, as a function object for numbers and for packs.
template <class R>
struct Combine {
  template <class T>
  LACUNA_DEVICE T operator()(T a, T b) const {
    return R::apply(a, b);
  }
  template <class T>
  LACUNA_DEVICE Pack<T> operator()(const Pack<T>& a, const Pack<T>& b) const {
    return pack_of([&](int e) { return R::apply(a.at[e], b.at[e]); });
  }
};

/// Combines the first `count` elements of a pack, of which there is at least one.
template <class T, class Function>
LACUNA_DEVICE T fold_pack(const Pack<T>& x, int64_t count, const Function& combine) {
  T total = x.at[0];
  LACUNA_UNROLL
  for (int e = 1; e < kPackSize; ++e) total = e < count ? combine(total, x.at[e]) : total;
  return total;
}

template <class T>
LACUNA_PORTABLE bool holds_packs(const T* array) {
  return reinterpret_cast<uintptr_t>(array) % alignof(Pack<T>) == 0;
}

template <class T>
LACUNA_DEVICE Pack<T> load_whole(const T* from) {
  return *reinterpret_cast<const Pack<T>*>(from);
}

/// Loads up to four of the `count` elements that are left. The rest of the pack repeats the first.
template <class T>
LACUNA_DEVICE Pack<T> load_pack(const T* from, int64_t count, int64_t stride = 1) {
  if (stride == 1 && count >= kPackSize && holds_packs(from)) return load_whole(from);
  Pack<T> x = repeated(*from);
  LACUNA_UNROLL
  for (int e = 1; e < kPackSize; ++e) {
    if (e < count && stride != 0) x.at[e] = from[e * stride];
  }
  return x;
}

template <class T>
LACUNA_DEVICE void store_pack(T* to, const Pack<T>& x, int64_t count, int64_t stride = 1) {
  if (stride == 1 && count >= kPackSize && holds_packs(to)) {
    *reinterpret_cast<Pack<T>*>(to) = x;
    return;
  }
  LACUNA_UNROLL
  for (int e = 0; e < kPackSize; ++e) {
    if (e < count) to[e * stride] = x.at[e];
  }
}

/// The same for an array of any dtype, from its element `first` on.
template <class T>
LACUNA_DEVICE Pack<T> load_as(Input in, int64_t first, int64_t count, int64_t stride = 1) {
  if (in.dtype == kDTypeOf<T>) return load_pack(in.as<T>() + first, count, stride);
  return visit_dtype(in.dtype, [&]<class Stored>(Stored) {
    const Pack<Stored> x = load_pack(in.as<Stored>() + first, count, stride);
    return pack_of([&](int e) { return convert<T>(x.at[e]); });
  });
}

template <class T>
LACUNA_DEVICE void store_as(Output out, int64_t first, const Pack<T>& x, int64_t count,
                            int64_t stride = 1) {
  if (out.dtype == kDTypeOf<T>) return store_pack(out.as<T>() + first, x, count, stride);
  visit_dtype(out.dtype, [&]<class Stored>(Stored) {
    store_pack(out.as<Stored>() + first, pack_of([&](int e) { return convert<Stored>(x.at[e]); }),
               count, stride);
  });
}

}  // namespace lacuna::cuda
