#pragma once

// Products with a sparse matrix that is dense enough to be a layer's weight, where a back end has
// kernels for that. Each returns an undefined tensor if the plain SpMM or SDDMM should be used.

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// Which dimension of a dense matrix the sparse one multiplies.
enum class Along : uint8_t { kFirst, kLast };

/// matrix × x along the first dimension, or x × matrixᵀ along the last.
DenseTensor try_weight_product(const Matrix& matrix, const DenseTensor& weights,
                               const DenseTensor& x, Along along);

/// a × bᵀ at the matrix's entries along the first dimension, or aᵀ × b along the last.
DenseTensor try_weight_gradient(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b,
                                Along along);

/// Whether those two would be tried for a first dimension.
bool has_weight_kernel(const Matrix& matrix, const DenseTensor& x);

}  // namespace lacuna::sparse
