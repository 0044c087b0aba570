#pragma once

// Indices here are contiguous vectors of Int or Long that are known to be in range.

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::dense {

/// The slices along `dim` that `index` names.
DenseTensor take_rows(const DenseTensor& whole, const DenseTensor& index, int64_t dim = 0);

/// The adjoint, for an index without repeats: `rows` slices, which are zero where it names none.
DenseTensor put_rows(const DenseTensor& x, const DenseTensor& index, int64_t rows);

/// The same into a contiguous tensor, whose other rows stay as they are.
void put_rows_into(const DenseTensor& out, const DenseTensor& x, const DenseTensor& index);

/// Overwrites the slices of `out` along `dim`, whatever its strides, at an index that may have
/// repeats. Of those, the last is kept. `x` has the dtype of `out`, and does not overlap it.
void overwrite_rows(const DenseTensor& out, const DenseTensor& x, const DenseTensor& index,
                    int64_t dim = 0);

/// Folds the elements of `x`, or ones if it is undefined, into those of a vector, if that is
/// quicker than sorting the index. Otherwise it returns false. Threads can share the work if each
/// of `planes` equal parts of the index names only that part of the vector.
bool try_fold_at(Fold fold, const DenseTensor& out, const DenseTensor& x, const DenseTensor& index,
                 int64_t planes = 1);

/// All the memory that a tensor spans, as a vector.
inline DenseTensor span_of(const DenseTensor& x) {
  return x.as_strided({strided_extent(x.sizes(), x.strides())}, {1});
}

/// The memory offset in `x` of each element of the slices at `index`, whatever its strides.
DenseTensor places_of_rows(const DenseTensor& x, const DenseTensor& index, int64_t dim = 0);

/// Writes the elements of `x`, which is contiguous, to such places of `out`.
void put_at_places(const DenseTensor& out, const DenseTensor& x, const DenseTensor& places);

}  // namespace lacuna::dense
