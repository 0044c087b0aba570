#include "lacuna/sparse/ops/products.h"

#include <utility>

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
  DenseTensor weight_order = {};
  const EntryList* list = nullptr;  // whose rows these are, all of them
};

const EntryList* as_pattern(const EntryList* list) {
  return list && list->is_canonical() ? list : nullptr;
}

// A product whose operands are ready for a kernel. It must have entries and columns.
class RowFold {
 public:
  RowFold(Fold fold, const Rows& rows, const DenseTensor& weights, const DenseTensor& x,
          const DenseTensor& start = {})
      : launch_("matmul", x.device()),
        picked_(x, rows.columns),
        out_(picked_.rows.new_empty(concat(rows.count, x.sizes().slice(1)))),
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
              .pattern = picked_.index.defined() ? as_pattern(rows.list) : nullptr} {}

  const DenseTensor& out() const { return out_; }
  void run() const { backend().spmm(args_); }

  bool try_run_with_samples(const DenseTensor& samples, const DenseTensor& partner) const {
    return backend().try_spmm_with_samples(args_, {launch_.write(samples), launch_.read(partner)});
  }

 private:
  DenseTensor readable(const DenseTensor& x) const {
    return x.defined() ? dense::contiguous(x, out_.dtype()) : x;
  }
  SparseBackend& backend() const { return sparse_backend_for(launch_.device().type()); }

  Launch launch_;
  PickedRows picked_;
  DenseTensor out_;
  DenseTensor factors_;
  DenseTensor start_;
  SpmmArgs args_;
};

DenseTensor fold_rows(Fold fold, const Rows& rows, const DenseTensor& weights, const DenseTensor& x,
                      const DenseTensor& start = {}) {
  if (rows.entries == 0 || x.numel() == 0)
    return start.defined()
               ? dense::clone(start)
               : dense::zeros(concat(rows.count, x.sizes().slice(1)), x.dtype(), x.device());
  const RowFold product(fold, rows, weights, x, start);
  product.run();
  return dense::cast(product.out(), x.dtype());
}

DenseTensor weight_order(const Matrix& matrix) {
  return matrix.transposed ? matrix.row_groups().order() : DenseTensor();
}

Rows all_rows(const Matrix& matrix, const EntryList& entries) {
  return {matrix.rows(),         entries.count(),      entries.offsets(),
          entries.coordinate(1), weight_order(matrix), &entries};
}

}  // namespace

EntryList by_row(const Matrix& matrix) {
  return matrix.transposed ? matrix.entries.transposed() : matrix.entries;
}

DenseTensor weights_by_row(const Matrix& matrix, const DenseTensor& weights) {
  const DenseTensor order = weight_order(matrix);
  return order.defined() ? dense::take_rows(weights, order) : weights;
}

DenseTensor spmm(const Matrix& matrix, const DenseTensor& weights, const DenseTensor& x) {
  const EntryList entries = by_row(matrix);
  return fold_rows(Fold::kSum, all_rows(matrix, entries), weights, x);
}

std::pair<DenseTensor, DenseTensor> spmm_and_sddmm(const Matrix& matrix, const DenseTensor& weights,
                                                   const DenseTensor& x,
                                                   const DenseTensor& partner) {
  if (matrix.entries.count() > 0 && x.numel() > 0 && x.dtype() == compute_dtype(x.dtype())) {
    const EntryList entries = by_row(matrix);
    // Each sample replaces its weight, so that the two cost one cache miss.
    const DenseTensor samples = dense::clone(weights);
    const RowFold product(Fold::kSum, all_rows(matrix, entries), samples, x);
    if (product.try_run_with_samples(samples, dense::contiguous(partner)))
      return {product.out(), samples};
  }
  return {spmm(matrix, weights, x), sddmm(matrix, partner, x)};
}

SparseTensor spmm_occupied_rows(const Matrix& matrix, const DenseTensor& weights,
                                const DenseTensor& x) {
  const Groups& occupied = matrix.row_groups();
  const EntryList entries = by_row(matrix);
  const Rows rows = {occupied.size(), entries.count(), occupied.offsets(), entries.coordinate(1),
                     weight_order(matrix)};
  return {row_sparsity(occupied.keys(), matrix.rows()), fold_rows(Fold::kSum, rows, weights, x)};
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

DenseTensor fold_into_rows(Fold fold, const Groups& groups, const DenseTensor& x, int64_t rows,
                           const DenseTensor& start) {
  const auto fold_at = [&](const DenseTensor& offsets, int64_t count, const DenseTensor& first) {
    return fold_rows(fold, {count, groups.members(), offsets, groups.order()}, {}, x, first);
  };
  // One pass over all rows is the faster, unless nearly all of many short ones have nothing to
  // fold.
  if (rows <= groups.size() * larger(4, product(x.sizes().slice(1)) / 4))
    return fold_at(groups.offsets_of_all(rows), rows, start);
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
