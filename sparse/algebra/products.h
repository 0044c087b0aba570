#pragma once

// Products of a sparse matrix and dense tensors, whose shapes, dtypes and devices are known to
// agree. The matrix multiplies a dense operand's first dimension; the others act as columns.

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

  /// For each entry in row-major order, the position of its weight; undefined if that is the
  /// identity.
  DenseTensor weight_order() const { return transposed ? row_groups().order() : DenseTensor(); }

  EntryList entries;
  bool transposed = false;
};

/// A matrix's entries, and its weights, listed row by row.
EntryList by_row(const Matrix& matrix);
DenseTensor weights_by_row(const Matrix& matrix, const DenseTensor& weights);

/// SpMM: matrix × x. Undefined weights count as ones.
DenseTensor spmm(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x);

/// The same for a matrix of reals, into some columns of a matrix in its compute dtype.
void spmm_into(const DenseTensor& out, const Matrix& matrix, const DenseTensor& weights,
               const DenseTensor& x);

/// Only the rows of that product in which the matrix has entries, in time proportional to the
/// entries.
SparseTensor spmm_occupied_rows(const Matrix& matrix, const DenseTensor& weights,
                                const DenseTensor& x);

/// SDDMM: for each entry (i, j), the dot product of row i of `a` and row j of `b`.
DenseTensor sddmm(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b);

/// spmm(matrix, weights, x) and sddmm(matrix, partner, x), of floating-point tensors, from one
/// gather of `x`.
std::pair<DenseTensor, DenseTensor> spmm_and_sddmm(const Matrix& matrix, const DenseTensor& weights,
                                                   const DenseTensor& x,
                                                   const DenseTensor& partner);

/// x × matrixᵀ, as a layer multiplies each row of its input.
DenseTensor multiply_rows(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x);

/// For each entry (i, j), the dot product of column i of `a` and column j of `b`.
DenseTensor sample_columns(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b);

/// A segment reduction: reduces the rows of `x` in each group to one, in a new tensor.
DenseTensor fold_groups(Fold fold, const Groups& groups, const DenseTensor& x);

/// Reduces each row of `x` into the row that the index names, among `rows` rows. The other rows are
/// zero; or if `start` is defined, the results are reduced into a copy of it. dense::try_fold_at
/// explains `planes`.
DenseTensor fold_into_rows(Fold fold, const DenseTensor& index, const DenseTensor& x, int64_t rows,
                           const DenseTensor& start = {}, int64_t planes = 1);

/// For each member, its group's row of `x`, in a new tensor.
DenseTensor spread(const Groups& groups, const DenseTensor& x);

}  // namespace lacuna::sparse
