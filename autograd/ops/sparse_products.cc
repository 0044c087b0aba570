#include "lacuna/autograd/ops/sparse_products.h"

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/sparse_reductions.h"
#include "lacuna/autograd/ops/sparse_structure.h"

namespace lacuna::ops {
namespace {

// One number for each row of `x`, shaped to broadcast over it.
Tensor per_row(const Tensor& numbers, const Tensor& x) {
  return numbers.reshape(concat(numbers.numel(), Dims(x.dim() - 1, 1)));
}

// The rows of a sparse gradient count as a matrix too.
Tensor with_matrix_entries(std::string_view op, const Tensor& x) {
  check_dim(op, "a sparse operand", x, 2);
  return with_sparse_dim(op, x, 2);
}

// Multiplies dimension `dim` of `x`, and leaves the result there.
Tensor multiply_along(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x,
                      int64_t dim) {
  if (dim == 0) return spmm(matrix, weights, x, gradient_for(matrix));
  return spmm(matrix, weights, x.transpose(0, dim)).transpose(0, dim).clone();
}

}  // namespace

sparse::Matrix as_matrix(std::string_view op, const Tensor& x) {
  const Sparsity& sparsity = x.sparse(op).sparsity();
  if (x.dim() != 2 || sparsity.dim() != 2) {
    fail(op, "expected a matrix of two sparse dimensions, but shape ", x.sizes(), " has ",
         sparsity.dim());
  }
  return sparse::Matrix::of(sparsity);
}

Tensor reduce_rows(std::string_view op, const sparse::Matrix& matrix, const Tensor& weights,
                   const Tensor& x, Reduce reduce, RowGradient gradient) {
  x.dense(op);
  if (reduce == Reduce::kSum) return spmm(matrix, weights, x, gradient);
  const Groups& rows = matrix.row_groups();
  if (reduce == Reduce::kMean) {
    // Dividing the weights first keeps a long sum of halves from overflowing.
    check_floating(op, x);
    const Tensor counts = spread(rows, Tensor(rows.counts()).to(compute_dtype(x.dtype())));
    return spmm(matrix, weights.defined() ? weights / counts : 1 / counts, x, gradient);
  }
  const Tensor taken = take(x, matrix.column_of_each(), 0, gradient);
  const Tensor terms = weights.defined() ? per_row(weights, x) * taken : taken;
  return put_distinct(reduce_groups(rows, terms, reduce), rows.keys(), matrix.rows());
}

Tensor sparse_matmul(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.is_sparse() && b.is_sparse()) {
    fail(op,
         "the product of two sparse tensors is not implemented; make one dense with to_dense()");
  }
  const Tensor s = with_matrix_entries(op, a.is_sparse() ? a : b);
  const sparse::Matrix matrix = as_matrix(op, s);
  if (a.is_sparse()) return multiply_along(matrix, s.values(), b, b.dim() == 1 ? 0 : b.dim() - 2);
  return multiply_along(matrix.t(), s.values(), a, a.dim() - 1);
}

}  // namespace lacuna::ops
