#pragma once

#include "lacuna/sparse/pattern.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::sparse {

/// Eigen's sparse LU or, for a symmetric matrix, Cholesky. The values are Double and on the CPU.
Solver direct_solver(const Pattern& pattern, const DenseTensor& values, bool positive_definite);

/// For a triangular matrix that stores its whole diagonal, in Float or Double.
Solver triangular_solver(const Pattern& pattern, const DenseTensor& values, bool upper);

}  // namespace lacuna::sparse
