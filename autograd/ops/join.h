#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Joins tensors, all dense or all sparse, along a dimension that they have.
Tensor cat(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Joins tensors of one shape along a new dimension. Sparse matrices give COO.
Tensor stack(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// The inverses. Parts of a dense tensor are views. Of `split` and `chunk`, the last may be
/// smaller.
std::vector<Tensor> split_with_sizes(const Tensor& x, IntArrayRef sizes, int64_t dim = 0);
std::vector<Tensor> split(const Tensor& x, int64_t size, int64_t dim = 0);
std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim = 0);
std::vector<Tensor> unbind(const Tensor& x, int64_t dim = 0);

}  // namespace lacuna
