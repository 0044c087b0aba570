#pragma once

#include <optional>
#include <span>

#include "lacuna/sparse/direct/dense_rows.h"

namespace lacuna::sparse {

/// A dense front of an LU factorisation. Only its first `candidates` rows and columns are complete,
/// and so can be pivots. L has a unit diagonal, and its multipliers are negated, so that every
/// update is a sum.
struct LuFront {
  /// Eliminates as many candidates as threshold pivoting allows, moves them to the start, and
  /// returns how many they are. The others are delayed until the parent's front. It returns nothing
  /// if a row is zero.
  std::optional<int64_t> eliminate();

  DenseRows matrix;
  int64_t candidates;
  std::span<int32_t> rows;  // the unknown that each stands for
  std::span<int32_t> columns;

 private:
  void apply_pivots(double* row, int64_t begin, int64_t end, int64_t length) const;
  void update(int64_t first_row, int64_t end_row, int64_t begin, int64_t end,
              int64_t end_column) const;
  void swap_rows(int64_t a, int64_t b) const;
  void swap_columns(int64_t a, int64_t b) const;
};

}  // namespace lacuna::sparse
