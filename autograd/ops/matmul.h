#pragma once

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The matrix product of tensors of one dtype. A vector counts as a row on the left and a column on
/// the right, and leading dimensions are batches that broadcast.
///
/// Either operand may be sparse, and a sparse batch is a COO tensor. The result is sparse if both
/// are; its pattern is worked out once for a pair of patterns. In `matmul(s, w)`, if `s` has fewer
/// entries than `w` has rows, the gradient of `w` is sparse: only the rows that `s` uses.
Tensor matmul(const Tensor& a, const Tensor& b);

/// The same, for matrices only.
Tensor mm(const Tensor& a, const Tensor& b);

/// The same for two equal batches of matrices, and for two vectors.
Tensor bmm(const Tensor& a, const Tensor& b);
Tensor dot(const Tensor& a, const Tensor& b);

/// x weightᵀ + bias. The weight is transposed, so its gradient is dense even for a sparse `x`; for
/// sparse gradients keep it as [in, out] and use matmul.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

/// The product of dense `a` and `b` at the entries of the sparse matrix `pattern`, in its layout.
/// The pattern's values are not used. With heads, [m, k, heads] and [k, n, heads] give [m, n,
/// heads].
Tensor sampled_matmul(const Tensor& pattern, const Tensor& a, const Tensor& b);

/// matmul(a, x) for a sparse matrix, with its sum over each row's stored entries replaced by
/// another reduction. A row without entries gives 0, and ties share the gradient evenly. With
/// heads, [m, n, heads] and [n, k, heads] give [m, k, heads].
Tensor aggregate(const Tensor& a, const Tensor& x, Reduce reduce);

}  // namespace lacuna
