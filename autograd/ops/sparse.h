#pragma once

// Sparse tensors are always canonical: these copy their arguments, check every index, sort the
// entries and sum duplicates, differentiably in the values. Stored zeros stay stored. The values'
// dimensions after the first are the tensor's trailing, dense ones.
//
// The options' defaults are the values' dtype and device.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// `indices` is [sparse dimensions, entries].
Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Row r has the entries from crow_indices[r] up to crow_indices[r + 1].
Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Column c has the entries from ccol_indices[c] up to ccol_indices[c + 1].
Tensor sparse_csc_tensor(const Tensor& ccol_indices, const Tensor& row_indices,
                         const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// The n × n identity, and the square matrix with a dense vector on its diagonal, zeros included.
/// Both are COO.
Tensor sparse_eye(int64_t n, const TensorOptions& options = {});
Tensor sparse_diag(const Tensor& diagonal);

/// Drops the entries whose magnitudes are all at most `threshold`. That choice is a constant to the
/// gradient.
Tensor prune(const Tensor& x, double threshold = 0);

}  // namespace lacuna
