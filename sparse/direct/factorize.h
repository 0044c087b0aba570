#pragma once

// Multifrontal factorisations (Duff and Reid, 1983) of a square matrix of finite, contiguous Double
// values on the CPU. The analysis is kept in the pattern. A solver keeps its factors, and takes
// Double.

#include "lacuna/sparse/pattern.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::sparse {

/// The matrix must be symmetric, with both triangles stored.
Solver factorize_cholesky(const char* op, const Pattern& pattern, const DenseTensor& values);

/// The solver refines its answers.
Solver factorize_lu(const char* op, const Pattern& pattern, const DenseTensor& values);

/// The values of the LU factors without fill, ILU(0), in the matrix's own pattern. L has a unit
/// diagonal that is not stored. If the factorisation breaks down, the diagonal is enlarged until it
/// does not.
DenseTensor incomplete_factors(const char* op, const Pattern& pattern, const DenseTensor& values);

}  // namespace lacuna::sparse
