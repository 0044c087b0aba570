#pragma once

// Turns patterns into the plain arrays that a sparse back end takes.

#include <optional>

#include "lacuna/sparse/entry_list.h"
#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/tensor/dense/launch.h"

namespace lacuna::sparse {

SparseBackend& backend_of(Device device);
inline SparseBackend& backend_of(const Launch& launch) { return backend_of(launch.device()); }

/// Returns `x` as a kernel reads it: contiguous, and in its compute dtype. It may be undefined.
DenseTensor readable(const DenseTensor& x);

/// Whether the kernel of a plain sum can read the rows of `x` where they lie, and how far apart it
/// then takes them to be.
bool is_summable_in_place(const DenseTensor& x);
int64_t row_stride_of(const DenseTensor& x);

/// Returns the narrowest index dtype that holds a matrix's sizes and its number of entries.
DType common_index_dtype(const EntryList& matrix);

/// Returns the arrays from which the back end can plan this product, or nothing if it keeps no plan
/// for it or the list is not a suitable pattern.
std::optional<PlannedPattern> planned_pattern(const Launch& launch, const EntryList& entries,
                                              PatternProduct product, DType dtype);

/// A pattern's offsets and columns, converted to one index dtype.
class CsrArrays {
 public:
  CsrArrays(const EntryList& pattern, DType index);

  CsrMatrix read(const Launch& launch, Input values = {}) const;

 private:
  int64_t column_count_;
  DenseTensor offsets_;
  DenseTensor columns_;
};

}  // namespace lacuna::sparse
