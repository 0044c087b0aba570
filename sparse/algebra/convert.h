#pragma once

// Moves between dense tensors, layouts and patterns. Shapes, dtypes and devices are known to agree.

#include <span>

#include "lacuna/sparse/sparse_tensor.h"
#include "lacuna/tensor/dense/update.h"

namespace lacuna::sparse {

DenseTensor to_dense(const SparseTensor& x);

/// It may share the values.
SparseTensor to_layout(const SparseTensor& x, Layout layout);

/// The elements of `x` at the given entries.
SparseTensor project(const DenseTensor& x, const Sparsity& onto);
SparseTensor project(const SparseTensor& x, const Sparsity& onto);

/// The sum of tensors with equally many sparse dimensions, in the layout of the first: one sort,
/// however many there are.
SparseTensor merge(std::span<const SparseTensor> pieces);

/// `x` in the form that an in-place update of a dense tensor takes.
dense::RowGradient as_rows(const SparseTensor& x);

}  // namespace lacuna::sparse
