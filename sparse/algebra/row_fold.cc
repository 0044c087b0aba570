#include "lacuna/sparse/algebra/row_fold.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/deferred_updates.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::sparse {

PickedRows::PickedRows(const DenseTensor& x, const DenseTensor& picks, bool for_plain_sum)
    : rows(dense::DeferredUpdates::with_rows_settled(x, picks)), index(picks) {
  if (for_plain_sum && is_summable_in_place(x)) return;
  const DType dtype = compute_dtype(x.dtype());
  if ((x.dtype() != dtype || !x.is_contiguous()) && picks.defined() && picks.numel() < x.size(0)) {
    rows = dense::take_rows(x, picks);
    index = {};
  }
  rows = dense::contiguous(rows, dtype);
}

RowLists RowLists::all(const Matrix& matrix) {
  const EntryList list = by_row(matrix);
  return {matrix.rows(),         list.count(),
          list.offsets(),        list.coordinate(1),
          matrix.weight_order(), list.is_canonical() ? std::optional(list) : std::nullopt};
}

RowLists RowLists::occupied(const Matrix& matrix) {
  const Groups& groups = matrix.row_groups();
  return {groups.size(), groups.members(), groups.offsets(), by_row(matrix).coordinate(1),
          matrix.weight_order()};
}

RowFold::RowFold(Fold fold, const RowLists& rows, const DenseTensor& weights, const DenseTensor& x,
                 const DenseTensor& start, const DenseTensor& out)
    : launch_("matmul", x.device()),
      out_(out.defined() ? out
                         : DenseTensor::empty(concat(rows.count, x.sizes().slice(1)),
                                              compute_dtype(x.dtype()), x.device())),
      pattern_(fold == Fold::kSum && weights.defined() && rows.pattern && !out.defined()
                   ? planned_pattern(launch_, *rows.pattern, PatternProduct::kSpmm, out_.dtype())
                   : std::nullopt),
      picked_(x, rows.columns, fold == Fold::kSum && !pattern_),
      factors_(readable(weights)),
      start_(readable(start)),
      args_{.fold = fold,
            .out = launch_.write(out_),
            .offsets = launch_.read(rows.offsets),
            .columns = launch_.read(picked_.index),
            .weights = launch_.read(factors_),
            .weight_order = launch_.read(rows.weight_order),
            .dense = launch_.read(picked_.rows),
            .start = launch_.read(start_),
            .rows = rows.count,
            .entries = rows.entries,
            .dense_rows = picked_.rows.size(0),
            .width = product(x.sizes().slice(1)),
            .dense_stride = row_stride_of(picked_.rows),
            .out_stride = row_stride_of(out_),
            .pattern = pattern_ && picked_.index.defined() ? &*pattern_ : nullptr,
            .plans = rows.pattern ? &rows.pattern->plans() : nullptr} {}

void RowFold::run_on_winners(int fold, const DenseTensor& own, const DenseTensor& target) const {
  SpmmArgs args = args_;
  args.pattern = nullptr;
  args.winners = {fold, launch_.read(own), launch_.read(target)};
  backend().spmm(args);
}

DenseTensor RowFold::readable(const DenseTensor& x) const {
  return x.defined() ? dense::contiguous(x, out_.dtype()) : x;
}

DenseTensor fold_rows(Fold fold, const RowLists& rows, const DenseTensor& weights,
                      const DenseTensor& x, const DenseTensor& start) {
  if (rows.entries == 0 || x.numel() == 0)
    return start.defined()
               ? dense::clone(start)
               : dense::zeros(concat(rows.count, x.sizes().slice(1)), x.dtype(), x.device());
  const RowFold product(fold, rows, weights, x, start);
  product.run();
  return dense::narrowed("sum", product.out(), x.dtype());
}

}  // namespace lacuna::sparse
