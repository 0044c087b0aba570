#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lacuna/sparse/adjacency.h"
#include "lacuna/sparse/direct/factorize.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::sparse {
namespace {

// Factorises in place, and returns whether every pivot is sound. One that has lost its sign is not,
// if the whole diagonal was positive, since conjugate gradients need a positive definite result.
bool try_incomplete_factors(const Adjacency& matrix, std::span<const int64_t> diagonal,
                            std::span<double> values) {
  constexpr double kSmallestShare = 1e-8;
  const bool is_positive = std::ranges::all_of(diagonal, [&](int64_t k) { return values[k] > 0; });
  std::vector<int64_t> entry_at(matrix.size(), -1);
  for (int32_t row = 0; row < matrix.size(); ++row) {
    const int64_t first = matrix.offsets[row];
    const double before = values[diagonal[row]];
    for (int64_t k = first; k < matrix.offsets[row + 1]; ++k) entry_at[matrix.targets[k]] = k;
    for (int64_t k = first; k < diagonal[row]; ++k) {
      const int32_t above = matrix.targets[k];
      values[k] /= values[diagonal[above]];
      const auto subtract = [&](int64_t own, int64_t other) {
        values[own] -= values[k] * values[other];
      };
      // The shorter of the two rows is walked, so that one dense row does not make this quadratic.
      if (matrix.degree(above) <= 8 * matrix.degree(row)) {
        for (int64_t j = diagonal[above] + 1; j < matrix.offsets[above + 1]; ++j) {
          if (entry_at[matrix.targets[j]] >= first) subtract(entry_at[matrix.targets[j]], j);
        }
        continue;
      }
      for (int64_t j = k + 1; j < matrix.offsets[row + 1]; ++j) {
        const auto found = std::ranges::equal_range(matrix[above], matrix.targets[j]);
        if (!found.empty()) subtract(j, found.data() - matrix.targets.data());
      }
    }
    const double share = values[diagonal[row]] / before;
    if (!std::isfinite(share) || (is_positive ? share : std::abs(share)) < kSmallestShare)
      return false;
  }
  return true;
}

}  // namespace

// The growing diagonal is Manteuffel's shift.
DenseTensor incomplete_factors(const char* op, const Pattern& pattern, const DenseTensor& values) {
  constexpr int kMostShifts = 24;
  const Adjacency matrix = Adjacency::of_rows(op, pattern);
  std::vector<int64_t> diagonal;
  for (int32_t row = 0; row < matrix.size(); ++row) {
    const auto found = std::ranges::equal_range(matrix[row], row);
    diagonal.push_back(found.data() - matrix.targets.data());
    if (found.empty() || values.data<double>()[diagonal.back()] == 0)
      fail(op, "the diagonal entry of row ", row, " is zero or not stored");
  }
  for (int attempt = 0; attempt < kMostShifts; ++attempt) {
    DenseTensor factors = dense::clone(values);
    const std::span numbers(factors.data<double>(), factors.numel());
    for (const int64_t k : diagonal) numbers[k] *= attempt == 0 ? 1 : 1 + std::ldexp(1e-3, attempt);
    if (try_incomplete_factors(matrix, diagonal, numbers)) return factors;
  }
  fail(op, "the factorisation breaks down, even with a far larger diagonal");
}

}  // namespace lacuna::sparse
