#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Broadcasts and converts `from` into `out`, which it may not overlap.
void copy_into(const DenseTensor& out, const DenseTensor& from);

/// A contiguous copy.
DenseTensor clone(const DenseTensor& x);
DenseTensor clone(const DenseTensor& x, DType dtype);

/// These return `x` itself if it is already as asked.
DenseTensor contiguous(const DenseTensor& x);
DenseTensor contiguous(const DenseTensor& x, DType dtype);
DenseTensor cast(const DenseTensor& x, DType dtype);
DenseTensor to_device(const DenseTensor& x, Device device);

DenseTensor full(IntArrayRef sizes, Scalar value, DType dtype, Device device);
DenseTensor zeros(IntArrayRef sizes, DType dtype, Device device);

/// Adds a part's size along `dim` to `length`; an error unless its other sizes are those of
/// `sizes`.
void extend_along(std::string_view op, IntArrayRef sizes, IntArrayRef part, int64_t dim,
                  int64_t& length);

/// Joins tensors of one device along a valid dimension, in their promoted dtype.
DenseTensor cat(std::string_view op, std::span<const DenseTensor> parts, int64_t dim);

/// The only element of `x`.
Scalar item(const DenseTensor& x);

/// Element `i` of a vector.
Scalar item(const DenseTensor& x, int64_t i);

}  // namespace lacuna::dense
