#pragma once

#include <vector>

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// Colours for the rows of a matrix, such that no two of one colour have an entry in the same
/// column.
struct Colouring {
  int64_t count;
  DenseTensor of_row;
  /// The entries, colour after colour, and where each colour starts.
  DenseTensor entries;
  std::vector<int64_t> starts;
};

/// A greedy colouring, which is found on the host and kept in the pattern.
Colouring colour_rows(const Matrix& matrix);

/// The most entries in any row.
int64_t longest_row(const Matrix& matrix);

}  // namespace lacuna::sparse
