#include "lacuna/sparse/direct/matching.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::sparse {
namespace {

// The assignment problem whose costs are -log2|entry|, by shortest augmenting paths. The potentials
// keep every reduced cost at or above zero, and those of the matched entries at zero.
class Assignment {
 public:
  Assignment(const Adjacency& matrix, const double* values)
      : row_potentials(matrix.size(), HUGE_VAL),
        column_potentials(matrix.size(), HUGE_VAL),
        column_of_row(matrix.size(), -1),
        matrix_(matrix),
        costs_(matrix.targets.size()),
        row_of_column_(matrix.size(), -1),
        distances_(matrix.size(), HUGE_VAL),
        reached_from_(matrix.size()) {
    for (size_t k = 0; k < costs_.size(); ++k) costs_[k] = -std::log2(std::abs(values[k]));
    for (int32_t row = 0; row < matrix.size(); ++row) {
      for_each_entry(row, [&](int32_t, double cost) {
        row_potentials[row] = std::min(row_potentials[row], cost);
      });
      for_each_entry(row, [&](int32_t column, double cost) {
        column_potentials[column] = std::min(column_potentials[column], cost - row_potentials[row]);
      });
    }
    // The diagonal goes first, which keeps a symmetric pattern symmetric if it can.
    for (const bool only_diagonal : {true, false}) {
      for (int32_t row = 0; row < matrix.size(); ++row) {
        for_each_entry(row, [&](int32_t column, double cost) {
          if ((!only_diagonal || column == row) && column_of_row[row] < 0 &&
              row_of_column_[column] < 0 && reduced(row, column, cost) == 0)
            match(row, column);
        });
      }
    }
  }

  // Dijkstra's search from an unmatched row. It stops once nothing is nearer than the best free
  // column.
  bool augment(int32_t start) {
    using Candidate = std::pair<double, int32_t>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    std::vector<int32_t> touched;
    Candidate best = {HUGE_VAL, -1};
    const auto relax = [&](int32_t row, double distance) {
      for_each_entry(row, [&](int32_t column, double cost) {
        const double through = distance + reduced(row, column, cost);
        if (through >= distances_[column] || through >= best.first) return;
        if (distances_[column] == HUGE_VAL) touched.push_back(column);
        distances_[column] = through;
        reached_from_[column] = row;
        row_of_column_[column] < 0 ? void(best = {through, column})
                                   : queue.emplace(through, column);
      });
    };
    relax(start, 0);
    while (!queue.empty() && queue.top().first < best.first) {
      const auto [distance, column] = queue.top();
      queue.pop();
      if (distance == distances_[column]) relax(row_of_column_[column], distance);
    }
    if (best.second < 0) return false;

    row_potentials[start] += best.first;
    for (const int32_t column : touched) {
      const double slack = best.first - std::exchange(distances_[column], HUGE_VAL);
      if (slack <= 0) continue;
      column_potentials[column] -= slack;
      row_potentials[row_of_column_[column]] += slack;
    }
    for (int32_t column = best.second; column >= 0;) column = match(reached_from_[column], column);
    return true;
  }

  std::vector<double> row_potentials;
  std::vector<double> column_potentials;
  std::vector<int32_t> column_of_row;

 private:
  template <class Visit>
  void for_each_entry(int32_t row, const Visit& visit) const {
    for (int64_t k = matrix_.offsets[row]; k < matrix_.offsets[row + 1]; ++k) {
      if (costs_[k] < HUGE_VAL) visit(matrix_.targets[k], costs_[k]);
    }
  }

  double reduced(int32_t row, int32_t column, double cost) const {
    return std::max(cost - row_potentials[row] - column_potentials[column], 0.0);
  }

  // Returns the column that the row had before.
  int32_t match(int32_t row, int32_t column) {
    row_of_column_[column] = row;
    return std::exchange(column_of_row[row], column);
  }

  const Adjacency& matrix_;
  std::vector<double> costs_;
  std::vector<int32_t> row_of_column_;
  std::vector<double> distances_;
  std::vector<int32_t> reached_from_;
};

std::vector<int> rounded(const std::vector<double>& potentials) {
  return {std::from_range, potentials | std::views::transform([](double x) {
                             return static_cast<int>(std::lround(x));
                           })};
}

}  // namespace

Matching Matching::of(std::string_view op, const Adjacency& matrix, const double* values) {
  Assignment assignment(matrix, values);
  for (int32_t row = 0; row < matrix.size(); ++row) {
    if (assignment.column_of_row[row] < 0 && !assignment.augment(row))
      fail(op, "the matrix is singular: row ", row,
           " is one of a set of rows whose nonzero entries lie in too few columns");
  }
  return {std::move(assignment.column_of_row), rounded(assignment.row_potentials),
          rounded(assignment.column_potentials)};
}

}  // namespace lacuna::sparse
