#include "lacuna/sparse/algebra/colouring.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <tuple>
#include <utility>

#include "lacuna/sparse/algebra/solvers.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::sparse {
namespace {

// The colours that one vertex may not have.
class Palette {
 public:
  void bar(int32_t colour) {
    if (colour >= 0) barred_in_turn_[colour] = turn_;
  }

  // Also lifts the bars, for the next vertex.
  int32_t take_lowest() {
    const auto colour =
        std::ranges::find_if(barred_in_turn_, [&](int64_t each) { return each != turn_; }) -
        barred_in_turn_.begin();
    if (colour + 1 == std::ssize(barred_in_turn_)) barred_in_turn_.push_back(-1);
    ++turn_;
    return static_cast<int32_t>(colour);
  }

 private:
  std::vector<int64_t> barred_in_turn_ = {-1};  // with one colour that is still unused
  int64_t turn_ = 0;
};

// Where an entry is read: in the product of a colour, at a position. Without a colour it is not.
struct Reading {
  int32_t colour = -1;
  int32_t position = 0;
};

// `reading_of(row, column)` is asked for each entry.
template <class ReadingOf>
Colouring make_colouring(const Matrix& matrix, const Adjacency& rows,
                         const std::vector<int32_t>& of_line, const ReadingOf& reading_of) {
  const auto on_device = [&](const std::vector<int32_t>& numbers) {
    const DenseTensor host = DenseTensor::empty(std::ssize(numbers), kInt, kCPU);
    std::ranges::copy(numbers, host.data<int32_t>());
    return kept(dense::to_device(host, matrix.entries.device()));
  };
  std::vector<Reading> readings;
  rows.for_each_pair(
      [&](int32_t row, int32_t column) { readings.push_back(reading_of(row, column)); });
  const int32_t count = std::ranges::fold_left(
      readings, 0, [](int32_t most, Reading each) { return std::max(most, each.colour + 1); });
  const Adjacency by_colour = Adjacency::of_pairs(count, [&](const auto& add) {
    for (int64_t k = 0; k < std::ssize(readings); ++k) {
      if (readings[k].colour >= 0) add(readings[k].colour, k);
    }
  });
  const std::vector<int32_t> positions(
      std::from_range,
      by_colour.targets | std::views::transform([&](int32_t k) { return readings[k].position; }));
  const DenseTensor order = matrix.weight_order();
  const DenseTensor entries = on_device(by_colour.targets);
  return {on_device(of_line), order.defined() ? kept(dense::take_rows(order, entries)) : entries,
          on_device(positions), by_colour.offsets};
}

// The length above which setting lines aside promises the fewest passes. It tries the longest, and
// halves it.
template <class Passes>
int64_t best_limit(const Adjacency& lines, const Passes& passes_for_longer_than) {
  int64_t longest = 0;
  for (int32_t line = 0; line < lines.size(); ++line) longest = larger(longest, lines.degree(line));
  int64_t best = longest;
  for (int64_t limit = longest / 2, fewest = longest; longest > 0; limit /= 2) {
    int64_t longest_left = 0;
    for (int32_t line = 0; line < lines.size(); ++line)
      longest_left = larger(longest_left, lines.degree(line) <= limit ? lines.degree(line) : 0);
    if (const int64_t passes = longest_left + passes_for_longer_than(limit); passes < fewest)
      std::tie(best, fewest) = std::pair(limit, passes);
    if (limit == 0) break;
  }
  return best;
}

// The long columns are coloured among themselves, and the rows with those columns left out. Each
// side needs at least as many colours as its longest line has entries, which is what chooses the
// split.
Compression compress_by_sides(const Matrix& matrix, const Adjacency& rows, bool has_right) {
  const Adjacency columns = rows.transposed(matrix.columns());
  const auto most_in_a_row = [&](int64_t limit) {
    int64_t most = 0;
    for (int32_t row = 0; row < rows.size(); ++row)
      most = larger(most, std::ranges::count_if(rows[row], [&](int32_t column) {
                      return columns.degree(column) > limit;
                    }));
    return most;
  };
  const int64_t limit = has_right ? best_limit(columns, most_in_a_row) : INT64_MAX;
  const auto is_long = [&](int32_t column) { return columns.degree(column) > limit; };
  const auto colours_for = [&](bool of_columns) {
    const Adjacency lines =
        Adjacency::of_pairs(of_columns ? columns.size() : rows.size(), [&](const auto& add) {
          rows.for_each_pair([&](int32_t row, int32_t column) {
            if (is_long(column) == of_columns) of_columns ? add(column, row) : add(row, column);
          });
        });
    return colour_lists(lines, of_columns ? rows.size() : columns.size());
  };
  const std::vector<int32_t> of_row = colours_for(false);
  const std::vector<int32_t> of_column = colours_for(true);
  return {make_colouring(matrix, rows, of_row,
                         [&](int32_t row, int32_t column) {
                           return is_long(column) ? Reading() : Reading{of_row[row], column};
                         }),
          make_colouring(matrix, rows, of_column, [&](int32_t row, int32_t column) {
            return Reading{of_column[column], row};
          })};
}

// A restricted star colouring: neighbours differ, and two vertices of one colour share only
// neighbours of a lower colour. So an entry is alone in the product of the lower of its two
// colours. A hub would make the search quadratic, so it gets a low colour of its own.
Compression compress_by_stars(const Matrix& matrix, const Adjacency& graph) {
  const auto hubs_above = [&](int64_t limit) {
    return std::ranges::count_if(std::views::iota(0, graph.size()),
                                 [&](int32_t vertex) { return graph.degree(vertex) > limit; });
  };
  const int64_t limit = best_limit(graph, hubs_above);
  std::vector colours(graph.size(), -1);
  Palette palette;
  for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
    if (graph.degree(vertex) > limit) continue;
    for (const int32_t near : graph[vertex]) {
      if (graph.degree(near) > limit) continue;
      palette.bar(colours[near]);
      for (const int32_t far : graph[near]) {
        if (colours[near] < 0 || colours[far] < colours[near]) palette.bar(colours[far]);
      }
    }
    colours[vertex] = palette.take_lowest();
  }
  const auto hubs = static_cast<int32_t>(hubs_above(limit));
  for (int32_t next_hub = 0; int32_t& colour : colours)
    colour = colour < 0 ? next_hub++ : colour + hubs;
  const auto reading_of = [&](int32_t row, int32_t column) {
    return colours[row] < colours[column] ? Reading{colours[row], column}
                                          : Reading{colours[column], row};
  };
  return {make_colouring(matrix, graph, colours, reading_of), {}};
}

struct CompressionPlan final : Plan {
  CompressionPlan(std::string_view op, const Matrix& matrix, Products products) {
    const Adjacency rows = Adjacency::of_rows(op, by_row(matrix));
    compression = products == Products::kSymmetric && is_symmetric(Pattern::of(matrix.entries))
                      ? compress_by_stars(matrix, rows)
                      : compress_by_sides(matrix, rows, products != Products::kFromLeft);
  }

  Compression compression;
};

}  // namespace

Compression compress(std::string_view op, const Matrix& matrix, Products products) {
  const Plan::Key key = {.purpose = matrix.transposed ? "column colours" : "row colours",
                         .width = std::to_underlying(products)};
  return matrix.entries.plans()
      .shared_plan(key, [&] { return std::make_shared<CompressionPlan>(op, matrix, products); })
      ->compression;
}

std::vector<int32_t> colour_lists(const Adjacency& lists, int64_t target_count) {
  const Adjacency listers = lists.transposed(target_count);
  std::vector colours(lists.size(), -1);
  Palette palette;
  for (int32_t list = 0; list < lists.size(); ++list) {
    if (lists.degree(list) == 0) continue;
    for (const int32_t target : lists[list]) {
      for (const int32_t other : listers[target]) {
        if (other >= list) break;
        palette.bar(colours[other]);
      }
    }
    colours[list] = palette.take_lowest();
  }
  return colours;
}

}  // namespace lacuna::sparse
