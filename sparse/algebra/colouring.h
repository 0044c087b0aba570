#pragma once

// How to get the entries of a Jacobian from few products with it (Gebremedhin, Manne and Pothen,
// 2005).

#include <string_view>
#include <vector>

#include "lacuna/sparse/adjacency.h"
#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// Products with a matrix, each of which sums the lines of one colour, and where entries are found
/// in them. The lines are the rows for products from the left, and the columns for those from the
/// right.
struct Colouring {
  int64_t count() const { return std::ssize(starts) - 1; }

  DenseTensor of_line;  // -1 for a line that no product needs
  /// Some entries, colour after colour; the position of each in its colour's product; and where
  /// each colour starts.
  DenseTensor entries;
  DenseTensor positions;
  std::vector<int64_t> starts = {0};
};

/// Together these two give every entry once.
struct Compression {
  int64_t count() const { return rows.count() + columns.count(); }

  Colouring rows;
  Colouring columns;
};

enum class Products : uint8_t {
  kFromLeft,
  kFromEitherSide,  // long columns from the right, and the rest from the left
  kSymmetric,       // from the left, with a star colouring if the pattern is symmetric too
};

/// It is found on the host, and kept in the pattern.
Compression compress(std::string_view op, const Matrix& matrix, Products products);

/// Greedy colours for the lists, such that no two of one colour share a target. An empty list gets
/// -1.
std::vector<int32_t> colour_lists(const Adjacency& lists, int64_t target_count);

}  // namespace lacuna::sparse
