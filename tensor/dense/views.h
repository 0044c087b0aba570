#pragma once

// Views share their argument's storage, and so its version.

#include <cstdint>
#include <optional>
#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// `sizes` with its -1, if any, worked out; an error unless it then has as many elements as `from`.
Dims infer_sizes(std::string_view op, IntArrayRef from, IntArrayRef sizes);

/// `x` with other sizes of the same product, if its strides allow that without a copy.
std::optional<DenseTensor> try_view(const DenseTensor& x, IntArrayRef sizes);

/// A view if there is one, else a copy.
DenseTensor reshape(const DenseTensor& x, IntArrayRef sizes);

/// `dims` has each dimension once.
DenseTensor permute(const DenseTensor& x, IntArrayRef dims);
DenseTensor transpose(const DenseTensor& x, int64_t dim0, int64_t dim1);

/// `sizes` with each -1 replaced by that size of `from`; an error unless `from` broadcasts to it.
Dims expanded_sizes(IntArrayRef from, IntArrayRef sizes);

/// Broadcasts to valid sizes.
DenseTensor expand(const DenseTensor& x, IntArrayRef sizes);

/// `length` indices of a valid dimension, from `start`, `step` apart. They must be in range.
DenseTensor slice(const DenseTensor& x, int64_t dim, int64_t start, int64_t length,
                  int64_t step = 1);

/// Whether two indices of `x` can name one element.
bool overlaps_itself(const DenseTensor& x);

/// Whether the spans of memory of two tensors meet.
bool may_overlap(const DenseTensor& a, const DenseTensor& b);

/// The permutation of dimensions that makes a tensor contiguous, for one that is not, such as a
/// transpose.
struct MemoryOrder {
  static std::optional<MemoryOrder> of(const DenseTensor& x);

  Dims order;
  Dims place;  // of each dimension in that order
};

/// The step of `x` along a dimension of a shape to which it broadcasts, counted from the innermost.
inline int64_t broadcast_stride(const DenseTensor& x, int64_t from_inside) {
  const int64_t dim = x.dim() - 1 - from_inside;
  return dim < 0 || x.size(dim) == 1 ? 0 : x.stride(dim);
}

}  // namespace lacuna::dense
