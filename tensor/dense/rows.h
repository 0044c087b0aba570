#pragma once

// Indices here are contiguous vectors of Int or Long that are known to be in range.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// The slices along `dim` that `index` names.
DenseTensor take_rows(const DenseTensor& whole, const DenseTensor& index, int64_t dim = 0);

/// The adjoint, for an index without repeats: `rows` slices, which are zero where it names none.
DenseTensor put_rows(const DenseTensor& x, const DenseTensor& index, int64_t rows);

/// The same into a contiguous tensor, whose other rows stay as they are.
void put_rows_into(const DenseTensor& out, const DenseTensor& x, const DenseTensor& index);

/// The memory offset in `x` of each element of the slices at `index`, whatever its strides.
DenseTensor places_of_rows(const DenseTensor& x, const DenseTensor& index, int64_t dim = 0);

/// Writes the elements of `x`, which is contiguous, to such places of `out`.
void put_at_places(const DenseTensor& out, const DenseTensor& x, const DenseTensor& places);

}  // namespace lacuna::dense
