#include "lacuna/sparse/algebra/products.h"

#include <utility>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/row_fold.h"
#include "lacuna/sparse/algebra/weight_products.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::sparse {
EntryList by_row(const Matrix& matrix) {
  return matrix.transposed ? matrix.entries.transposed() : matrix.entries;
}

DenseTensor weights_by_row(const Matrix& matrix, const DenseTensor& weights) {
  const DenseTensor order = matrix.weight_order();
  return order.defined() ? dense::take_rows(weights, order) : weights;
}

DenseTensor spmm(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x) {
  if (DenseTensor y = try_weight_product(matrix, weights, x, Along::kFirst); y.defined()) return y;
  // A transpose's weights are scattered. In a pass of their own they stay in the cache, from which
  // the rows of a large `x` would push them.
  constexpr int64_t kFewestToEvict = 1 << 20;
  if (matrix.transposed && weights.defined() && x.device().is_cpu() && x.numel() > kFewestToEvict)
    return spmm({by_row(matrix)}, weights_by_row(matrix, weights), x);
  return fold_rows(Fold::kSum, RowLists::all(matrix), weights, x);
}

void spmm_into(const DenseTensor& out, const Matrix& matrix, const DenseTensor& weights,
               const DenseTensor& x) {
  if (matrix.entries.count() == 0 || x.numel() == 0) return dense::copy_into(out, dense::number(0));
  const RowLists rows = RowLists::all(matrix);
  RowFold(Fold::kSum, rows, weights, x, {}, out).run();
}

std::pair<DenseTensor, DenseTensor> spmm_and_sddmm(const Matrix& matrix, const DenseTensor& weights,
                                                   const DenseTensor& x,
                                                   const DenseTensor& partner) {
  if (matrix.entries.count() > 0 && x.numel() > 0 && x.dtype() == compute_dtype(x.dtype()) &&
      !has_weight_kernel(matrix, x)) {
    // Each SDDMM result overwrites the weight at the same position, so the two share a cache miss.
    const DenseTensor samples = dense::clone(weights);
    const RowLists rows = RowLists::all(matrix);
    const RowFold product(Fold::kSum, rows, samples, x);
    if (product.try_run_with_samples(samples, dense::contiguous(partner)))
      return {product.out(), samples};
  }
  return {spmm(matrix, weights, x), sddmm(matrix, partner, x)};
}

SparseTensor spmm_occupied_rows(const Matrix& matrix, const DenseTensor& weights,
                                const DenseTensor& x) {
  return {row_sparsity(matrix.row_groups().keys(), matrix.rows()),
          fold_rows(Fold::kSum, RowLists::occupied(matrix), weights, x)};
}

DenseTensor sddmm(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b) {
  if (matrix.transposed) return sddmm(matrix.t(), b, a);
  const EntryList& entries = matrix.entries;
  if (entries.count() == 0 || a.numel() == 0) {
    return dense::zeros(entries.count(), a.dtype(), a.device());
  }
  if (DenseTensor y = try_weight_gradient(matrix, a, b, Along::kFirst); y.defined()) return y;
  const PickedRows left(a, entries.coordinate(0));
  const PickedRows right(b, entries.coordinate(1));
  const DenseTensor out = left.rows.new_empty(entries.count());
  const Launch launch("sampled_matmul", a.device());
  const int64_t width = product(a.sizes().slice(1));
  const auto pattern = left.index.defined() && right.index.defined()
                           ? planned_pattern(launch, entries, PatternProduct::kSddmm, out.dtype())
                           : std::nullopt;
  backend_of(launch).sddmm({.out = launch.write(out),
                            .rows = launch.read(left.index),
                            .columns = launch.read(right.index),
                            .a = launch.read(left.rows),
                            .b = launch.read(right.rows),
                            .entries = entries.count(),
                            .width = width,
                            .pattern = pattern ? &*pattern : nullptr});
  return dense::narrowed("sampled_matmul", out, a.dtype());
}

DenseTensor multiply_rows(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x) {
  if (DenseTensor y = try_weight_product(matrix, weights, x, Along::kLast); y.defined()) return y;
  return dense::contiguous(
      dense::transpose(spmm(matrix, weights, dense::transpose(x, 0, 1)), 0, 1));
}

DenseTensor sample_columns(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b) {
  if (DenseTensor y = try_weight_gradient(matrix, a, b, Along::kLast); y.defined()) return y;
  return sddmm(matrix, dense::transpose(a, 0, 1), dense::transpose(b, 0, 1));
}

DenseTensor fold_groups(Fold fold, const Groups& groups, const DenseTensor& x) {
  if (groups.offsets().defined()) {
    return fold_rows(fold, RowLists::of(groups), {}, x);
  }
  return groups.order().defined() ? dense::take_rows(x, groups.order()) : dense::clone(x);
}

DenseTensor fold_into_rows(Fold fold, const DenseTensor& index, const DenseTensor& x, int64_t rows,
                           const DenseTensor& start, int64_t planes) {
  if ((fold == Fold::kSum || start.defined()) && x.device().is_cpu() &&
      x.numel() == index.numel()) {
    const DType dtype = is_floating_point(x.dtype()) ? x.dtype() : kLong;
    const DenseTensor totals =
        start.defined() ? dense::clone(start, dtype)
                        : dense::zeros(concat(rows, x.sizes().slice(1)), dtype, x.device());
    if (dense::try_fold_at(fold, totals, x, index, planes))
      return dense::narrowed("index_add", totals, x.dtype());
  }
  const Groups groups(index, rows);
  const auto fold_at = [&](const DenseTensor& offsets, int64_t count, const DenseTensor& first) {
    return fold_rows(fold, {count, groups.members(), offsets, groups.order()}, {}, x, first);
  };
  // One pass over all rows is faster, unless the rows are narrow and nearly all of them get
  // nothing. It also needs no count of the groups, for which the host would wait.
  if (x.device().is_cuda() || rows <= groups.size() * larger(4, product(x.sizes().slice(1)) / 4))
    return fold_at(groups.offsets_of_all(), rows, start);
  if (!start.defined()) return dense::put_rows(fold_groups(fold, groups, x), groups.keys(), rows);
  DenseTensor out = dense::clone(start);
  dense::put_rows_into(
      out, fold_at(groups.offsets(), groups.size(), dense::take_rows(start, groups.keys())),
      groups.keys());
  return out;
}

DenseTensor spread(const Groups& groups, const DenseTensor& x) {
  if (groups.offsets().defined()) return dense::take_rows(x, groups.membership());
  return groups.order().defined() ? dense::put_rows(x, groups.order(), groups.members())
                                  : dense::clone(x);
}

}  // namespace lacuna::sparse
