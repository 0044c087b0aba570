#pragma once

#include "lacuna/sparse/pattern.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::sparse {

/// Sparse LU or, for a symmetric matrix, Cholesky. The values are finite, Double and on the CPU.
Solver direct_solver(const char* op, const Pattern& pattern, const DenseTensor& values,
                     bool positive_definite);

/// Whether a square pattern equals its transpose. That is worked out once, and kept in the pattern.
bool is_symmetric(const Pattern& pattern);

/// For a triangular matrix that stores its whole diagonal, in Float or Double.
Solver triangular_solver(const Pattern& pattern, const DenseTensor& values, bool upper);

/// The entries of a square pattern on one side of the diagonal, and on it unless the triangle is
/// `strict`.
struct Triangle {
  Pattern pattern;
  DenseTensor entries;   // their positions in the whole; undefined if they are all of it
  DenseTensor diagonal;  // the positions in the whole of those on the diagonal
};

/// It is worked out once, and kept in the pattern.
Triangle triangle_of(const Pattern& whole, bool upper, bool strict);

}  // namespace lacuna::sparse
