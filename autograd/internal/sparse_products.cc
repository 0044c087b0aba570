#include "lacuna/autograd/internal/sparse_products.h"

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::internal {
namespace {

// A product treats dense dimensions, such as the columns of a row-sparse gradient, like sparse
// ones.
Tensor with_only_sparse_dims(const Tensor& x) {
  return x.is_sparse() ? with_sparse_dim("matmul", x, x.dim()) : x;
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  const Dims sizes = {a.size(0), b.size(1)};
  checked_numel("matmul", sizes);
  if (a.layout() == kSparseCsc) return multiply_matrices(to_layout(b, kSparseCsc).t(), a.t()).t();
  const Tensor right = to_layout(b, kSparseCsr);
  const auto patterns = sparse::multiply_patterns(sparse_of("matmul", a).sparsity().pattern(),
                                                  sparse_of("matmul", right).sparsity().pattern());
  return make_sparse({patterns.result, a.layout()}, spgemm(patterns, a.values(), right.values()));
}

// Both have two or more dimensions, and `a` is sparse.
Tensor multiply_batches(const Tensor& a, const Tensor& b) {
  const IntArrayRef rows = a.sizes().slice(0, a.dim() - 1);
  if (b.dim() == 2)
    return shaped(matmul(a.reshape({product(rows), a.size(-1)}), b), concat(rows, b.size(1)));
  const Dims batch =
      broadcast_sizes("matmul", a.sizes().slice(0, a.dim() - 2), b.sizes().slice(0, b.dim() - 2));
  const auto broadcast = [&](const Tensor& x) {
    return x.expand(concat(batch, x.sizes().slice(x.dim() - 2)));
  };
  const Tensor left = broadcast(a).reshape({product(batch), a.size(-2), a.size(-1)});
  const Tensor right = broadcast(b).reshape({product(batch) * b.size(-2), b.size(-1)});
  return shaped(matmul(block_diagonal(left), right), concat(batch, {a.size(-2), b.size(-1)}));
}

// Multiplies dimension `dim` of `x`, and leaves the result there.
Tensor multiply_along(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x,
                      int64_t dim) {
  if (dim == x.dim() - 1 && (dim > 0 || gradient_for(matrix) == GradientLayout::kDense)) {
    const IntArrayRef leading = x.sizes().slice(0, dim);
    const Tensor rows = dim == 1 ? x : x.reshape({product(leading), x.size(dim)});
    return shaped(multiply_rows(matrix, weights, rows), concat(leading, matrix.rows()));
  }
  if (dim == 0) return spmm(matrix, weights, x, gradient_for(matrix));
  return spmm(matrix, weights, x.transpose(0, dim)).transpose(0, dim).clone();
}

// The same as reduce_rows, for a canonical matrix and a sparse `x`.
Tensor reduce_sparse_rows(const char* op, const sparse::Matrix& matrix, const Tensor& weights,
                          const Tensor& x, Reduce reduce) {
  as_matrix(op, x);
  const Groups& rows = matrix.row_groups();
  const Tensor degrees = spread(rows, Tensor(rows.counts()));
  Tensor factors = weights.defined() ? unrounded(weights)
                                     : x.new_ones(matrix.entries.count(), compute_dtype(x.dtype()));
  if (reduce == Reduce::kMean) {
    check_floating(op, x);
    factors = factors / degrees;
  }
  if (reduce == Reduce::kSum || reduce == Reduce::kMean) {
    const Sparsity sparsity(Pattern::of(matrix.entries),
                            matrix.transposed ? kSparseCsc : kSparseCsr);
    return multiply_matrices(make_sparse(sparsity, factors), x.to(factors.dtype())).to(x.dtype());
  }

  // Each entry of the matrix brings a sparse row. An element of the result that gets fewer terms
  // than its row has entries gets a zero too.
  const Tensor brought = take_sparse(unrounded(x), 0, matrix.column_of_each());
  const Sparsity& terms = sparse_of(op, brought).sparsity();
  const DenseTensor& entry = terms.coordinate(0);
  const auto [sparsity, groups] = Sparsity::from_coordinates(
      {matrix.rows(), x.size(1)},
      {dense::take_rows(matrix.t().column_of_each(), entry), terms.coordinate(1)}, kSparseCsr);
  const Tensor best = reduce_groups(groups, brought.values() * take(factors, entry), reduce);
  const Tensor is_complete =
      Tensor(groups.counts()) == reduce_groups(groups, take(degrees, entry), Reduce::kMax);
  return make_sparse(
             sparsity,
             where(is_complete | (reduce == Reduce::kMax ? ~(best <= 0) : ~(best >= 0)), best, 0))
      .to(x.dtype());
}

}  // namespace

Tensor block_diagonal(const Tensor& x) {
  const Sparsity& sparsity = sparse_of("matmul", x).sparsity();
  const Dims sizes = {x.size(0) * x.size(1), x.size(0) * x.size(2)};
  checked_numel("matmul", sizes);
  const auto across_blocks = [&](int64_t dim) {
    return ravel({x.size(0), x.size(dim)}, {sparsity.coordinate(0), sparsity.coordinate(dim)});
  };
  return make_sparse(
      {Pattern::from_coordinates(sizes, {across_blocks(1), across_blocks(2)}).first, kSparse},
      x.values());
}

sparse::Matrix as_matrix(std::string_view op, const Tensor& x) {
  const Sparsity& sparsity = sparse_of(op, x).sparsity();
  if (x.dim() != 2 || sparsity.dim() != 2) {
    fail(op, "expected a matrix of two sparse dimensions, but shape ", x.sizes(), " has ",
         sparsity.dim());
  }
  return sparse::Matrix::of(sparsity);
}

// Dividing the weights first keeps a long sum in a half type from overflowing.
Tensor mean_weights(std::string_view op, const sparse::Matrix& matrix, const Tensor& weights,
                    const Tensor& x) {
  check_floating(op, x);
  const Tensor lengths(dense::segment_lengths(sparse::by_row(matrix).offsets()));
  const Tensor counts = take(lengths.to(compute_dtype(x.dtype())), matrix.t().column_of_each());
  return weights.defined() ? weights / counts : 1 / counts;
}

Tensor reduce_rows(const char* op, const sparse::Matrix& matrix, const Tensor& weights,
                   const Tensor& x, Reduce reduce, GradientLayout gradient, Ties ties) {
  if (x.is_sparse())
    return reduce_sparse_rows(op, matrix, weights, with_only_sparse_dims(x), reduce);
  if (reduce == Reduce::kSum) return spmm(matrix, weights, x, gradient);
  if (reduce == Reduce::kMean)
    return spmm(matrix, mean_weights(op, matrix, weights, x), x, gradient);
  return extreme_of_rows(op, reduce == Reduce::kMax ? Fold::kMax : Fold::kMin, matrix, weights, x,
                         gradient, ties);
}

void check_features(std::string_view op, const sparse::Matrix& matrix, const Tensor& x) {
  check_dim(op, "the features", x, 2);
  if (x.size(0) != matrix.columns())
    fail(op, "there are ", matrix.columns(), " nodes, but the features have shape ", x.sizes());
  check_same_device(op, matrix.entries.device(), x.device());
}

Tensor reduce_neighbors(const char* op, const sparse::Matrix& matrix, const Tensor& x,
                        Reduce reduce) {
  check_features(op, matrix, x);
  return reduce_rows(op, matrix, {}, x, reduce, GradientLayout::kDense, Ties::kShare);
}

Tensor sparse_matmul(const Tensor& left, const Tensor& right) {
  const Tensor a = with_only_sparse_dims(left);
  const Tensor b = with_only_sparse_dims(right);
  if (a.is_sparse() && a.dim() == 2 && !b.is_sparse()) {
    return multiply_along(as_matrix("matmul", a), a.values(), b, b.dim() == 1 ? 0 : b.dim() - 2);
  }
  if (b.is_sparse() && b.dim() == 2 && !a.is_sparse()) {
    return multiply_along(as_matrix("matmul", b).t(), b.values(), a, a.dim() - 1);
  }
  if (a.dim() == 1 || b.dim() == 1) {
    const Tensor y =
        a.dim() == 1 ? sparse_matmul(a.unsqueeze(0), b) : sparse_matmul(a, b.unsqueeze(1));
    Dims sizes = y.sizes().dims();
    sizes.erase(sizes.size() - (a.dim() == 1 && b.dim() > 1 ? 2 : 1));
    return shaped(y, sizes);
  }
  if (!a.is_sparse())
    return sparse_matmul(b.transpose(-2, -1), a.transpose(-2, -1)).transpose(-2, -1).clone();
  return a.dim() == 2 && b.dim() == 2 ? multiply_matrices(a, b) : multiply_batches(a, b);
}

}  // namespace lacuna::internal
