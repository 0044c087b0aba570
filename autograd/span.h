#pragma once

/// \file
/// Views between CPU tensors and `std::span`.

#include <span>

#include "lacuna/autograd/ops/factories.h"

namespace lacuna {

/// Views the elements of a dense, contiguous CPU tensor as a span. The tensor must outlive the
/// span. As with Tensor::data_ptr(), Lacuna cannot detect writes through it.
template <class T>
std::span<T> as_span(const Tensor& x) {
  if (x.is_sparse() || !x.is_cpu() || !x.is_contiguous())
    fail("as_span", "the tensor must be dense, contiguous and on the cpu; use cpu().contiguous()");
  return {x.data_ptr<std::remove_const_t<T>>(), static_cast<size_t>(x.numel())};
}

/// Views a span's memory as a tensor, as from_blob() does. One size may be -1, and is then
/// inferred.
template <Number T, size_t N>
Tensor from_span(std::span<T, N> elements, IntArrayRef sizes = -1) {
  return from_blob(elements.data(), std::ssize(elements), kDTypeOf<T>).view(sizes);
}

/// The index arrays of a compressed sparse matrix.
struct CompressedIndices {
  /// The position at which each row (or column, for CSC) starts, followed by the number of entries.
  std::span<const int32_t> offsets;
  /// The column (or row, for CSC) of each entry.
  std::span<const int32_t> indices;
};

/// Returns the index arrays of a sparse matrix on the CPU, without copying them. The matrix must
/// have 32-bit indices, and must outlive the spans.
CompressedIndices compressed_indices(const Tensor& x);

}  // namespace lacuna
