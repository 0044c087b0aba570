#pragma once

#include <string_view>
#include <vector>

#include "lacuna/sparse/adjacency.h"

namespace lacuna::sparse {

/// A column for each row, such that the product of those entries is as large as possible, and
/// scales that make those entries about 1 and no other much larger (Duff and Koster, 2001). The
/// scales are powers of two.
struct Matching {
  /// It throws if every choice has a zero, which makes the matrix singular.
  static Matching of(std::string_view op, const Adjacency& matrix, const double* values);

  std::vector<int32_t> column_of_row;
  std::vector<int> row_exponents;
  std::vector<int> column_exponents;
};

}  // namespace lacuna::sparse
