#pragma once

// Shapes, dtypes and devices here are known to agree. A dense operand's first dimension meets the
// matrix, and the rest are carried along.

#include <cstdint>
#include <utility>

#include "lacuna/sparse/entry_list.h"
#include "lacuna/sparse/groups.h"
#include "lacuna/sparse/sparse_tensor.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::sparse {

/// A list of entries as a matrix, or as its transpose. Weights are in the list's order either way.
struct Matrix {
  static Matrix of(const Sparsity& sparsity) { return {sparsity.pattern(), sparsity.by_column()}; }

  Matrix t() const { return {entries, !transposed}; }
  int64_t rows() const { return entries.sizes()[transposed ? 1 : 0]; }
  int64_t columns() const { return entries.sizes()[transposed ? 0 : 1]; }
  const Groups& row_groups() const { return entries.groups(transposed ? 1 : 0); }
  const DenseTensor& column_of_each() const { return entries.coordinate(transposed ? 0 : 1); }

  /// Where the weight of each entry is, as they are listed row by row; undefined if they are in
  /// order.
  DenseTensor weight_order() const { return transposed ? row_groups().order() : DenseTensor(); }

  EntryList entries;
  bool transposed = false;
};

/// A matrix's entries, and its weights, listed row by row.
EntryList by_row(const Matrix& matrix);
DenseTensor weights_by_row(const Matrix& matrix, const DenseTensor& weights);

/// matrix × x. Undefined weights are ones.
DenseTensor spmm(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x);

/// The rows of that product at which the matrix has entries, at a cost that follows the entries.
SparseTensor spmm_occupied_rows(const Matrix& matrix, const DenseTensor& weights,
                                const DenseTensor& x);

/// For each entry (i, j), row i of `a` times row j of `b`.
DenseTensor sddmm(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b);

/// spmm(matrix, weights, x) and sddmm(matrix, partner, x), of floating-point tensors, from one
/// gather of `x`.
std::pair<DenseTensor, DenseTensor> spmm_and_sddmm(const Matrix& matrix, const DenseTensor& weights,
                                                   const DenseTensor& x,
                                                   const DenseTensor& partner);

/// The rows of `x` folded group by group, in a new tensor.
DenseTensor fold_groups(Fold fold, const Groups& groups, const DenseTensor& x);

/// The same at the groups' keys among `rows` rows, which are zero elsewhere; or else folded into a
/// copy of `start`.
DenseTensor fold_into_rows(Fold fold, const Groups& groups, const DenseTensor& x, int64_t rows,
                           const DenseTensor& start = {});

/// For each member, its group's row of `x`, in a new tensor.
DenseTensor spread(const Groups& groups, const DenseTensor& x);

}  // namespace lacuna::sparse
