#pragma once

#include "lacuna/sparse/pattern.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::sparse {

/// Factorises a square matrix of contiguous Double values, which has no empty row or column. The
/// solver keeps the factors, and takes Double.
Solver factorize_lu(const Pattern& pattern, const DenseTensor& values);

/// The same for a symmetric matrix, which must be positive definite.
Solver factorize_cholesky(const Pattern& pattern, const DenseTensor& values);

}  // namespace lacuna::sparse
