#pragma once

#include <span>

#include "lacuna/autograd/ops/factories.h"

namespace lacuna {

/// The elements of a contiguous CPU tensor, which must outlive the span. As with data_ptr, Lacuna
/// cannot see writes.
template <class T>
std::span<T> as_span(const Tensor& x) {
  if (!x.dense("as_span").is_contiguous() || !x.is_cpu())
    fail("as_span", "the tensor must be contiguous and on the cpu; use cpu().contiguous()");
  return {x.data_ptr<std::remove_const_t<T>>(), static_cast<size_t>(x.numel())};
}

/// A tensor that views the span's memory, as from_blob does. One size may be -1.
template <Number T, size_t N>
Tensor from_span(std::span<T, N> elements, IntArrayRef sizes = -1) {
  return from_blob(elements.data(), std::ssize(elements), kDTypeOf<T>).view(sizes);
}

}  // namespace lacuna
