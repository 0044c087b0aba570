#pragma once

// Selection among the entries of sparse tensors. Arguments are known to be valid.

#include <cstdint>
#include <tuple>

#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/pattern.h"

namespace lacuna::internal {

/// A sparse tensor as a CSR matrix whose rows run along its dimension `dim`.
Tensor as_sparse_rows(const Tensor& x, int64_t dim);

/// The positions of the k best values in each row of a matrix, row after row. Every row must have
/// so many entries.
DenseTensor best_entries(const Pattern& matrix, const DenseTensor& values, int64_t k, bool largest);

/// topk() of a sparse tensor, among whose elements the unstored ones are zeros.
std::tuple<Tensor, Tensor> sparse_top_k(const Tensor& x, int64_t k, int64_t dim, bool largest);

}  // namespace lacuna::internal
