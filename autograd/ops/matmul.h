#pragma once

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The matrix product of tensors of one dtype. A vector counts as a row on the left and a column on
/// the right, and dense tensors' leading dimensions are batches that broadcast.
///
/// Either operand may be a sparse matrix, and the result is dense. In `matmul(s, w)`, if `s` has
/// fewer entries than `w` has rows, the gradient of `w` is sparse: only the rows that `s` uses.
Tensor matmul(const Tensor& a, const Tensor& b);

/// The same, for matrices only.
Tensor mm(const Tensor& a, const Tensor& b);

/// x weightᵀ + bias. The weight is transposed, so its gradient is dense even for a sparse `x`; for
/// sparse gradients keep it as [in, out] and use matmul.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

/// The product of dense `a` and `b` at the entries of the sparse matrix `pattern`, in its layout.
/// The pattern's values are not used.
Tensor sampled_matmul(const Tensor& pattern, const Tensor& a, const Tensor& b);

/// matmul(a, x) for a sparse matrix, with its sum over each row's stored entries replaced by
/// another reduction. A row without entries gives 0, and ties share the gradient evenly.
Tensor aggregate(const Tensor& a, const Tensor& x, Reduce reduce);

}  // namespace lacuna
