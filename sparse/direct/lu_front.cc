#include "lacuna/sparse/direct/lu_front.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::sparse {
namespace {

constexpr int64_t kPanelRows = 24;

// A pivot is at least this share of the largest element of its row.
constexpr double kPivotThreshold = 0.1;

double largest_magnitude(const double* x, int64_t count) {
  return std::transform_reduce(
      x, x + count, 0.0, [](double a, double b) { return std::max(a, b); },
      [](double a) { return std::abs(a); });
}

}  // namespace

// Rows are tried a panel at a time, each in a copy, so that one that fails is left as it was. The
// rows that are no candidates are brought up to date only at the end, in a few large products.
std::optional<int64_t> LuFront::eliminate() {
  const int64_t size = matrix.length;
  const cpu::Scratch<double> trial(size);
  int64_t done = 0;
  for (int64_t untried_end = candidates; done < untried_end;) {
    const int64_t begin = done;
    while (done < untried_end && done - begin < kPanelRows) {
      std::copy_n(matrix[done], size, trial.data());
      apply_pivots(trial.data(), begin, done, size);
      const double needed = kPivotThreshold * largest_magnitude(&trial[done], size - done);
      if (!(needed > 0)) return std::nullopt;
      int64_t pivot = done;
      if (std::abs(trial[done]) < needed)
        pivot = std::ranges::max_element(&trial[done], trial.data() + candidates, {},
                                         [](double x) { return std::abs(x); }) -
                trial.data();
      if (std::abs(trial[pivot]) < needed) {
        swap_rows(done, --untried_end);
        continue;
      }
      std::copy_n(trial.data(), size, matrix[done]);
      swap_columns(done++, pivot);
    }
    update(done, candidates, begin, done, size);
  }
  for (int64_t begin = 0; begin < done; begin += kPanelRows)
    update(candidates, size, begin, smaller(begin + kPanelRows, done), done);
  cpu::multiply_into({matrix[candidates] + done, size, matrix.from(candidates, 0),
                      matrix.from(0, done), size - candidates, size - done, done, /*adds=*/true});
  return done;
}

// Eliminates the pivots [begin, end) from the first `length` elements of a row.
void LuFront::apply_pivots(double* row, int64_t begin, int64_t end, int64_t length) const {
  for (int64_t k = begin; k < end; ++k) {
    if (row[k] == 0) continue;
    row[k] /= -matrix[k][k];
    add_multiple(row + k + 1, matrix[k] + k + 1, row[k], length - k - 1);
  }
}

// The same for some rows, up to a column.
void LuFront::update(int64_t first_row, int64_t end_row, int64_t begin, int64_t end,
                     int64_t end_column) const {
  cpu::parallel_each(end_row - first_row, kPanelRows * (end - begin),
                     [&](int64_t i) { apply_pivots(matrix[first_row + i], begin, end, end); });
  cpu::multiply_into({matrix[first_row] + end, matrix.length, matrix.from(first_row, begin),
                      matrix.from(begin, end), end_row - first_row, end_column - end, end - begin,
                      /*adds=*/true});
}

void LuFront::swap_rows(int64_t a, int64_t b) const {
  if (a == b) return;
  std::swap_ranges(matrix[a], matrix[a + 1], matrix[b]);
  std::swap(rows[a], rows[b]);
}

void LuFront::swap_columns(int64_t a, int64_t b) const {
  if (a == b) return;
  for (int64_t row = 0; row < matrix.length; ++row) std::swap(matrix[row][a], matrix[row][b]);
  std::swap(columns[a], columns[b]);
}

}  // namespace lacuna::sparse
