#include "lacuna/autograd/internal/sparse_products.h"

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/indices.h"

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

// A COO batch of matrices as one matrix that has them along its diagonal.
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
  if (dim == 0) return spmm(matrix, weights, x, gradient_for(matrix));
  return spmm(matrix, weights, x.transpose(0, dim)).transpose(0, dim).clone();
}

}  // namespace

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
  dense_of(op, x);
  if (reduce == Reduce::kSum) return spmm(matrix, weights, x, gradient);
  if (reduce == Reduce::kMean)
    return spmm(matrix, mean_weights(op, matrix, weights, x), x, gradient);
  return extreme_of_rows(op, reduce == Reduce::kMax ? Fold::kMax : Fold::kMin, matrix, weights, x,
                         gradient, ties);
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
