#pragma once

// Functions of whole rows as one kernel, on a device that has one. Operands are Float or Double.

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/arguments.h"

namespace lacuna::dense {

/// As RowwiseArgs. Without offsets, a row is `length` adjacent elements. With them, it is a column
/// of a segment of the first dimension.
struct Rowwise {
  RowFunction function;
  int64_t length = 0;
  DenseTensor offsets = {};
  DenseTensor order = {};
  DenseTensor labels = {};
  DenseTensor scales = {};
  double eps = 0;
};

/// Whether the tensor has elements, and is on a device that has this kernel.
bool has_rowwise_kernel(const DenseTensor& x, RowFunction function, bool is_ragged = false);

/// The function of `x` or, with a gradient, its derivative at the result `x`.
DenseTensor apply_rowwise(const Rowwise& rowwise, const DenseTensor& x,
                          const DenseTensor& gradient = {});

}  // namespace lacuna::dense
