#include "lacuna/sparse/ops/products.h"

#include "lacuna/sparse/backend.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/rows.h"

namespace lacuna::sparse {
namespace {

// A dense operand as a kernel reads it, with the index that picks its rows. If it must be converted
// and has more rows than are picked, only those are.
struct PickedRows {
  PickedRows(const DenseTensor& x, const DenseTensor& picks) : rows(x), index(picks) {
    const DType dtype = compute_dtype(x.dtype());
    if (x.dtype() != dtype && picks.defined() && picks.numel() < x.size(0)) {
      rows = dense::take_rows(x, picks);
      index = {};
    }
    rows = dense::contiguous(rows, dtype);
  }

  DenseTensor rows;
  DenseTensor index;
};

struct Rows {
  int64_t count;
  int64_t entries;
  const DenseTensor& offsets;
  const DenseTensor& columns;
  const EntryList* list = nullptr;  // whose rows these are, all of them
};

const EntryList* as_pattern(const EntryList* list) {
  return list && list->is_canonical() ? list : nullptr;
}

DenseTensor fold_rows(Fold fold, const Rows& rows, const DenseTensor& weights,
                      const DenseTensor& x) {
  const Dims sizes = concat(rows.count, x.sizes().slice(1));
  if (rows.entries == 0 || x.numel() == 0) return dense::zeros(sizes, x.dtype(), x.device());

  const PickedRows picked(x, rows.columns);
  const DenseTensor out = picked.rows.new_empty(sizes);
  const DenseTensor factors = weights.defined() ? dense::contiguous(weights, out.dtype()) : weights;
  const Launch launch("matmul", x.device());
  sparse_backend_for(x.device().type())
      .spmm({.fold = fold,
             .out = launch.write(out),
             .offsets = launch.read(rows.offsets),
             .columns = launch.read(picked.index),
             .weights = launch.read(factors),
             .dense = launch.read(picked.rows),
             .rows = rows.count,
             .entries = rows.entries,
             .dense_rows = picked.rows.size(0),
             .width = product(x.sizes().slice(1)),
             .pattern = picked.index.defined() ? as_pattern(rows.list) : nullptr});
  return dense::cast(out, x.dtype());
}

}  // namespace

EntryList by_row(const Matrix& matrix) {
  return matrix.transposed ? matrix.entries.transposed() : matrix.entries;
}

DenseTensor weights_by_row(const Matrix& matrix, const DenseTensor& weights) {
  if (!weights.defined() || !matrix.transposed) return weights;
  const DenseTensor& order = matrix.row_groups().order();
  return order.defined() ? dense::take_rows(weights, order) : weights;
}

DenseTensor spmm(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x) {
  const EntryList entries = by_row(matrix);
  return fold_rows(
      Fold::kSum,
      {matrix.rows(), entries.count(), entries.offsets(), entries.coordinate(1), &entries},
      weights_by_row(matrix, weights), x);
}

SparseTensor spmm_occupied_rows(const Matrix& matrix, const DenseTensor& weights,
                                const DenseTensor& x) {
  const Groups& occupied = matrix.row_groups();
  const EntryList entries = by_row(matrix);
  const Rows rows = {occupied.size(), entries.count(), occupied.offsets(), entries.coordinate(1)};
  return {row_sparsity(occupied.keys(), matrix.rows()),
          fold_rows(Fold::kSum, rows, weights_by_row(matrix, weights), x)};
}

DenseTensor sddmm(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b) {
  if (matrix.transposed) return sddmm(matrix.t(), b, a);
  const EntryList& entries = matrix.entries;
  if (entries.count() == 0 || a.numel() == 0) {
    return dense::zeros(entries.count(), a.dtype(), a.device());
  }
  const PickedRows left(a, entries.coordinate(0));
  const PickedRows right(b, entries.coordinate(1));
  const DenseTensor out = left.rows.new_empty(entries.count());
  const Launch launch("sampled_matmul", a.device());
  sparse_backend_for(a.device().type())
      .sddmm({.out = launch.write(out),
              .rows = launch.read(left.index),
              .columns = launch.read(right.index),
              .a = launch.read(left.rows),
              .b = launch.read(right.rows),
              .entries = entries.count(),
              .width = product(a.sizes().slice(1)),
              .pattern =
                  left.index.defined() && right.index.defined() ? as_pattern(&entries) : nullptr});
  return dense::cast(out, a.dtype());
}

DenseTensor fold_groups(Fold fold, const Groups& groups, const DenseTensor& x) {
  if (groups.offsets().defined()) {
    return fold_rows(fold, {groups.size(), groups.members(), groups.offsets(), groups.order()}, {},
                     x);
  }
  return groups.order().defined() ? dense::take_rows(x, groups.order()) : dense::clone(x);
}

DenseTensor spread(const Groups& groups, const DenseTensor& x) {
  if (groups.offsets().defined()) return dense::take_rows(x, groups.membership());
  return groups.order().defined() ? dense::put_rows(x, groups.order(), groups.members())
                                  : dense::clone(x);
}

}  // namespace lacuna::sparse
