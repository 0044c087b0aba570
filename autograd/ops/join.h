#pragma once

/// \file
/// Joining and splitting tensors.

#include <cstdint>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Concatenates tensors along an existing dimension. They must be all dense or all sparse.
Tensor cat(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Stacks tensors of one shape along a new dimension. Sparse matrices give a COO tensor.
Tensor stack(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Splits a tensor along a dimension into parts of the given sizes. The parts of a dense tensor are
/// views.
std::vector<Tensor> split_with_sizes(const Tensor& x, IntArrayRef sizes, int64_t dim = 0);
/// Splits a tensor along a dimension into parts of length `size`, of which the last may be shorter.
/// The parts of a dense tensor are views.
std::vector<Tensor> split(const Tensor& x, int64_t size, int64_t dim = 0);
/// Splits a tensor along a dimension into at most `chunks` equal parts, of which the last may be
/// shorter. The parts of a dense tensor are views.
std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim = 0);
/// Returns every slice along a dimension, without that dimension: the inverse of stack(). The
/// slices of a dense tensor are views.
std::vector<Tensor> unbind(const Tensor& x, int64_t dim = 0);

}  // namespace lacuna
