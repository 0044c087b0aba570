#pragma once

/// \file
/// Dense and sparse matrix products.

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Computes the matrix product of two tensors of one dtype. A vector counts as a row on the left
/// and as a column on the right. Leading dimensions are batches, which broadcast.
///
/// Either operand may be sparse, and a sparse batch is a COO tensor. If both are sparse so is the
/// result, whose pattern is computed once for each pair of patterns. In `matmul(s, w)`, if the
/// sparse `s` has fewer entries than `w` has rows, the gradient of `w` is row-sparse: it has only
/// the rows that `s` uses.
Tensor matmul(const Tensor& a, const Tensor& b);

/// Multiplies two matrices as matmul() does, and throws for any other number of dimensions.
Tensor mm(const Tensor& a, const Tensor& b);

/// Multiplies two batches of matrices, of shapes [batch, m, k] and [batch, k, n], without
/// broadcasting.
Tensor bmm(const Tensor& a, const Tensor& b);
/// Computes the inner product of two vectors.
Tensor dot(const Tensor& a, const Tensor& b);

/// Computes x·weightᵀ + bias, where the bias is optional. Because the weight is transposed, a dense
/// weight has a dense gradient even for a sparse `x`. For a row-sparse gradient, store the weight
/// as [inputs, outputs] and use matmul().
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

/// Computes the product of dense `a` and `b` only at the entries of the sparse matrix `pattern`
/// (SDDMM). The result has the pattern's layout; its values are not used. With a trailing dimension
/// of heads, shapes [m, k, heads] and [k, n, heads] give [m, n, heads].
Tensor sampled_matmul(const Tensor& pattern, const Tensor& a, const Tensor& b);

/// Multiplies a sparse matrix by a tensor, with `reduce` in place of the sum over each row's
/// stored entries. A row without entries gives 0, and ties share the gradient evenly. With a
/// trailing dimension of heads, shapes [m, n, heads] and [n, k, heads] give [m, k, heads].
///
/// `x` may also be a sparse matrix, whose unstored elements count as zeros. The result is then
/// sparse.
Tensor aggregate(const Tensor& a, const Tensor& x, Reduce reduce);

}  // namespace lacuna
