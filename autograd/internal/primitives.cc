#include "lacuna/autograd/internal/primitives.h"

#include <array>
#include <utility>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/sparse/algebra/extremes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::internal {
namespace {

DenseTensor dense_or_undefined(const Tensor& x) {
  return x.defined() ? dense_of("matmul", x) : DenseTensor();
}

// Whether a table's gradient can be left as its ingredients.
bool is_deferred(const Tensor& g, int64_t entries) {
  return !GradMode::is_enabled() && !g.is_meta() && g.numel() > 0 && entries > 0;
}

Tensor deferred(int64_t rows, sparse::Lookup lookup) {
  Dims sizes = concat(rows, lookup.upstream.sizes().slice(1));
  return Tensor(sparse::Lookups{std::move(sizes), {std::move(lookup)}});
}

auto by_weights(const sparse::Matrix& matrix) {
  return [matrix](Grad g, Saved x) { return sddmm(matrix, g, x); };
}

// As spmm, but a sparse tensor of only the rows at which the matrix has entries.
Tensor spmm_occupied_rows(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x) {
  return record(
      "matmul",
      sparse::spmm_occupied_rows(matrix, dense_or_undefined(weights), dense_of("matmul", x)),
      wrt(
          weights, [matrix](Grad g, Saved x_) { return sddmm(matrix, g.to_dense(), x_); }, x),
      wrt(x, [matrix](Grad g, Saved w) { return spmm(matrix.t(), w, g.to_dense()); }, weights));
}

// For each entry (i, j) of `at`, row i of `a` times row j of `b`.
Tensor sparse_sddmm(const sparse::Matrix& at, const sparse::Matrix& a, const Tensor& a_values,
                    const sparse::Matrix& b, const Tensor& b_values);

// Records values that are those of a bᵀ at some entries.
Tensor record_sampled(DenseTensor values, const sparse::Matrix& at, const sparse::Matrix& a,
                      const Tensor& a_values, const sparse::Matrix& b, const Tensor& b_values) {
  const auto by_a = [=](Grad g, Saved other) { return sparse_sddmm(a, at, g, b.t(), other); };
  const auto by_b = [=](Grad g, Saved other) { return sparse_sddmm(b, at.t(), g, a.t(), other); };
  return record("matmul", std::move(values), wrt(a_values, by_a, b_values),
                wrt(b_values, by_b, a_values));
}

Tensor sparse_sddmm(const sparse::Matrix& at, const sparse::Matrix& a, const Tensor& a_values,
                    const sparse::Matrix& b, const Tensor& b_values) {
  return record_sampled(
      sparse::sparse_sddmm(at, a, dense_of("matmul", a_values), b, dense_of("matmul", b_values)),
      at, a, a_values, b, b_values);
}

// For each entry (i, j), the dot product of column i of `a` and column j of `b`.
Tensor sample_columns(const sparse::Matrix& matrix, const Tensor& a, const Tensor& b) {
  return record("matmul",
                sparse::sample_columns(matrix, dense_of("matmul", a), dense_of("matmul", b)),
                wrt(
                    a, [matrix](Grad g, Saved b_) { return multiply_rows(matrix, g, b_); }, b),
                wrt(b, [matrix](Grad g, Saved a_) { return multiply_rows(matrix.t(), g, a_); }, a));
}

}  // namespace

Tensor make_sparse(const Sparsity& sparsity, const Tensor& values) {
  return record("with_values", SparseTensor(sparsity, dense_of("with_values", values)),
                wrt(values, [](Grad g) { return g.values(); }));
}

Tensor take_distinct(const Tensor& x, const DenseTensor& index) {
  if (!index.defined()) return x;
  return record("take", dense::take_rows(dense_of("take", x), index),
                wrt(x, [index, rows = x.size(0)](Grad g) { return put_distinct(g, index, rows); }));
}

Tensor put_distinct(const Tensor& x, const DenseTensor& index, int64_t rows) {
  return record("put", dense::put_rows(dense_of("put", x), index, rows),
                wrt(x, [index](Grad g) { return take_distinct(g, index); }));
}

Tensor sum_groups(const Groups& groups, const Tensor& x) {
  return record("sum_groups", sparse::fold_groups(Fold::kSum, groups, dense_of("sum_groups", x)),
                wrt(x, [groups](Grad g) { return spread(groups, g); }));
}

Tensor spread(const Groups& groups, const Tensor& x) {
  return record("spread", sparse::spread(groups, dense_of("spread", x)),
                wrt(x, [groups](Grad g) { return sum_groups(groups, g); }));
}

Tensor extreme_of_groups(Fold fold, const Groups& groups, const Tensor& x) {
  constexpr const char* kOp = "reduce_stored";
  const auto derivative = [groups](Grad g, Saved x_, Saved y) {
    if (!GradMode::is_enabled() && groups.offsets().defined() && x_.numel() > 0)
      return Tensor(
          sparse::extreme_gradient(groups, dense_of(kOp, x_), dense_of(kOp, y), dense_of(kOp, g)));
    const Tensor is_best = x_ == spread(groups, y);
    return where(is_best,
                 spread(groups, unrounded(unmasked(g, y)) /
                                    sum_groups(groups, is_best.to(kLong)).clamp_min(1)),
                 0);
  };
  return record(kOp, sparse::fold_groups(fold, groups, dense_of(kOp, x)),
                wrt(x, derivative, x, kResult));
}

Tensor put_summed(const Tensor& x, const DenseTensor& index, int64_t rows) {
  if (x.is_meta()) return put_distinct(x, index, rows);  // there are no values to repeat
  return record("put", sparse::fold_into_rows(Fold::kSum, index, dense_of("put", x), rows),
                wrt(x, [index](Grad g) { return take(g, index); }));
}

Tensor fold_into(Fold fold, const Tensor& start, const DenseTensor& index, const Tensor& x,
                 int64_t planes) {
  constexpr const char* kOp = "scatter";
  const int64_t rows = start.size(0);
  DenseTensor folded = x.is_meta() ? dense::clone(dense_of(kOp, start))
                                   : sparse::fold_into_rows(fold, index, dense_of(kOp, x), rows,
                                                            dense_of(kOp, start), planes);
  if (fold == Fold::kSum) {
    return record(kOp, std::move(folded), wrt(start, kHandOn),
                  wrt(x, [index](Grad g) { return take(g, index); }));
  }
  const auto derivative = [index, planes](Grad g, Wanted /*wanted*/, Saved start_, Saved x_,
                                          Saved y) {
    const DType wide = compute_dtype(y.dtype());
    const Tensor stayed = (start_ == y).to(wide);
    const Tensor won = (x_ == take(constant(kOp, y), index)).to(wide);
    // A NaN result equals none of its terms, so it passes on no gradient.
    const Tensor share =
        unmasked(g, y) / fold_into(Fold::kSum, stayed, index, won, planes).clamp_min(1);
    return std::array{stayed * share, won * take(share, index)};
  };
  return record_jointly(kOp, std::move(folded), {start, x}, derivative, start, x, kResult);
}

Tensor take(const Tensor& x, const DenseTensor& index, int64_t dim, GradientLayout gradient) {
  const auto derivative = [index, dim, gradient, rows = x.size(dim)](Grad g) {
    if (gradient == GradientLayout::kSparse && !g.is_meta()) {
      if (is_deferred(g, index.numel())) return deferred(rows, {index, dense_of("embedding", g)});
      const Groups groups(index, rows);
      return make_sparse(row_sparsity(groups.keys(), rows), sum_groups(groups, g));
    }
    if (dim == 0) return put_summed(g, index, rows);
    return put_summed(g.transpose(0, dim), index, rows).transpose(0, dim);
  };
  return record("index_select", dense::take_rows(dense_of("index_select", x), index, dim),
                wrt(x, derivative));
}

Tensor spmm(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x,
            GradientLayout gradient) {
  if (gradient == GradientLayout::kDense && weights.requires_grad() && x.requires_grad()) {
    const auto by_both = [matrix](Grad g, Wanted wanted, Saved w,
                                  Saved x_) -> std::array<Tensor, 2> {
      if (GradMode::is_enabled() || !wanted[0] || !wanted[1]) {
        return {wanted[0] ? sddmm(matrix, g, x_) : Tensor(),
                wanted[1] ? spmm(matrix.t(), w, g) : Tensor()};
      }
      auto [by_x, by_w] = sparse::spmm_and_sddmm(matrix.t(), dense_of("matmul", w),
                                                 dense_of("matmul", g), dense_of("matmul", x_));
      return {Tensor(std::move(by_w)), Tensor(std::move(by_x))};
    };
    return record_jointly("matmul",
                          sparse::spmm(matrix, dense_of("matmul", weights), dense_of("matmul", x)),
                          {weights, x}, by_both, weights, x);
  }
  DenseTensor value = sparse::spmm(matrix, dense_or_undefined(weights), dense_of("matmul", x));
  if (gradient == GradientLayout::kSparse)
    return record_lookup(std::move(value), matrix, weights, x);
  return record("matmul", std::move(value), wrt(weights, by_weights(matrix), x),
                wrt(x, [matrix](Grad g, Saved w) { return spmm(matrix.t(), w, g); }, weights));
}

Tensor record_lookup(DenseTensor value, const sparse::Matrix& matrix, const Tensor& weights,
                     const Tensor& x) {
  return record(
      "matmul", std::move(value), wrt(weights, by_weights(matrix), x),
      wrt(x, [matrix](Grad g, Saved w) { return lookup_gradient(matrix, w, g); }, weights));
}

Tensor lookup_gradient(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& g) {
  if (!is_deferred(g, matrix.entries.count())) return spmm_occupied_rows(matrix.t(), weights, g);
  return deferred(matrix.columns(), {matrix.column_of_each(), dense_of("matmul", g), matrix,
                                     dense_or_undefined(weights)});
}

Tensor sddmm(const sparse::Matrix& matrix, const Tensor& a, const Tensor& b) {
  constexpr const char* kOp = "sampled_matmul";
  return record(kOp, sparse::sddmm(matrix, dense_of(kOp, a), dense_of(kOp, b)),
                wrt(
                    a, [matrix](Grad g, Saved b_) { return spmm(matrix, g, b_); }, b),
                wrt(b, [matrix](Grad g, Saved a_) { return spmm(matrix.t(), g, a_); }, a));
}

Tensor multiply_rows(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x) {
  const DenseTensor& values = dense_of("matmul", weights);
  const auto by_values = [matrix, identity = values.storage().get()](Grad g, Saved x_) {
    if (weight_observer) (*weight_observer)(identity, matrix.transposed, g, x_);
    return sample_columns(matrix, g, x_);
  };
  return record(
      "matmul", sparse::multiply_rows(matrix, values, dense_of("matmul", x)),
      wrt(weights, by_values, x),
      wrt(x, [matrix](Grad g, Saved w) { return multiply_rows(matrix.t(), w, g); }, weights));
}

Tensor spgemm(const sparse::ProductPatterns& patterns, const Tensor& a_values,
              const Tensor& b_values) {
  return record_sampled(
      sparse::spgemm(patterns, dense_of("matmul", a_values), dense_of("matmul", b_values)),
      {patterns.c}, {patterns.a}, a_values, {patterns.b, /*transposed=*/true}, b_values);
}

Tensor shaped(const Tensor& x, IntArrayRef sizes) {
  Tensor result = x.sizes() == sizes ? x : x.reshape(sizes);
  mark_view(result, false);
  return result;
}

}  // namespace lacuna::internal
