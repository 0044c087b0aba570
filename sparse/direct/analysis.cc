#include "lacuna/sparse/direct/analysis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/limits.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::sparse {
namespace {

// The pattern of the matrix plus its transpose, without the diagonal, once each column has the
// number of its row.
Adjacency undirected_graph(const Adjacency& matrix, std::span<const int32_t> row_of_column) {
  const Adjacency repeated = Adjacency::of_pairs(matrix.size(), [&](const auto& add) {
    matrix.for_each_pair([&](int32_t row, int32_t column) {
      add(row, row_of_column[column]);
      add(row_of_column[column], row);
    });
  });
  Adjacency graph;
  graph.targets.reserve(matrix.targets.size());
  std::vector listed_by(matrix.size(), -1);
  for (int32_t vertex = 0; vertex < matrix.size(); ++vertex) {
    listed_by[vertex] = vertex;
    for (const int32_t other : repeated[vertex]) {
      if (std::exchange(listed_by[other], vertex) != vertex) graph.targets.push_back(other);
    }
    graph.end_list();
  }
  return graph;
}

void check_fill(std::string_view op, const EliminationTree& tree, Factors factors) {
  constexpr double kSurelyFits = 16e6;  // reading the limits would slow a small solve
  const double entries = tree.entries() * (factors == Factors::kLu ? 2 : 1);
  const double largest_front = std::pow(std::ranges::max(tree.column_count), 2);
  const double needed = (entries + largest_front) * sizeof(double);
  if (needed < kSurelyFits) return;
  if (const auto there_is = static_cast<double>(cpu::memory_limit()); needed > there_is) {
    fail(op, "the factors would have ", std::llround(entries), " entries and need ",
         std::llround(needed / 1e6), " MB, but there are ", std::llround(there_is / 1e6),
         " MB of memory; conjugate_gradient and gmres need far less");
  }
}

}  // namespace

Analysis::Analysis(std::string_view op, const Adjacency& matrix, Factors factors,
                   std::vector<int32_t> matching)
    : column_of_row(std::move(matching)) {
  std::vector<int32_t> column_numbers(matrix.size());
  for (int32_t row = 0; row < matrix.size(); ++row)
    column_numbers[column_of_row.empty() ? row : column_of_row[row]] = row;
  EliminationTree tree = EliminationTree::of(undirected_graph(matrix, column_numbers));
  check_fill(op, tree, factors);
  for (int32_t& number : column_numbers) number = tree.position[number];

  find_supernodes(tree);
  list_entries(matrix, tree.position, column_numbers, factors);
  find_borders();
  schedule();
  order = std::move(tree.order);
}

// Supernodes are relaxed: a front stores some zeros, if that makes it large enough to be efficient.
// Every small subtree is one front, and a front takes in its parent while the zeros stay few.
void Analysis::find_supernodes(const EliminationTree& tree) {
  constexpr int32_t kSmallSubtree = 10;
  const auto size = static_cast<int32_t>(tree.order.size());
  double needed = 0;
  for (int32_t next = 0; next < size;) {
    int32_t last = next;
    if (tree.subtree_size[next] == 1) {
      while (tree.parent[last] >= 0 &&
             tree.parent[last] - tree.subtree_size[tree.parent[last]] + 1 == next &&
             tree.subtree_size[tree.parent[last]] <= kSmallSubtree)
        last = tree.parent[last];
    }
    const auto takes_next = [&] {
      if (tree.column_count[next - 1] == tree.column_count[next] + 1) return true;
      const double width = next - starts.back() + 1;
      const double stored = width * (tree.column_count[next] + (width - 1) / 2);
      return 1 - (needed + tree.column_count[next]) / stored <= (width <= 16   ? 0.4
                                                                 : width <= 48 ? 0.15
                                                                               : 0.05);
    };
    if (next == 0 || tree.parent[next - 1] != next || !takes_next()) {
      starts.push_back(next);
      needed = 0;
    }
    for (; next <= last; ++next) {
      needed += tree.column_count[next];
      front_of_.push_back(static_cast<int32_t>(starts.size() - 1));
    }
  }
  starts.push_back(size);
  for (const int32_t end : starts | std::views::drop(1))
    parents_.push_back(tree.parent[end - 1] < 0 ? -1 : front_of_[tree.parent[end - 1]]);
  children = Adjacency::of_pairs(std::ssize(parents_), [&](const auto& add) {
    for (int32_t front = 0; front < std::ssize(parents_); ++front) {
      if (parents_[front] >= 0) add(parents_[front], front);
    }
  });
}

// An entry belongs to the front of the earlier of its row and its column.
void Analysis::list_entries(const Adjacency& matrix, std::span<const int32_t> row_numbers,
                            std::span<const int32_t> column_numbers, Factors factors) {
  const auto for_each_entry = [&](const auto& visit) {
    matrix.for_each_pair([&, value = 0](int32_t row, int32_t column) mutable {
      const Entry entry = {value++, row_numbers[row], column_numbers[column]};
      if (factors == Factors::kLu || entry.row <= entry.column)
        visit(entry, front_of_[std::min(entry.row, entry.column)]);
    });
  };
  entry_starts_.assign(children.size() + 2, 0);
  for_each_entry([&](Entry, int32_t front) { ++entry_starts_[front + 2]; });
  std::partial_sum(entry_starts_.begin(), entry_starts_.end(), entry_starts_.begin());
  entries_.resize(entry_starts_.back());
  for_each_entry([&](Entry entry, int32_t front) { entries_[entry_starts_[front + 1]++] = entry; });
}

// It also turns the unknowns of each entry, and of each child's border, into positions in the
// front.
void Analysis::find_borders() {
  std::vector listed_by(front_of_.size(), -1);
  std::vector<int32_t> place(front_of_.size());
  std::vector<int32_t> border;
  for (int32_t front = 0; front < children.size(); ++front) {
    const std::span own(entries_.begin() + entry_starts_[front],
                        entries_.begin() + entry_starts_[front + 1]);
    const auto list = [&](int32_t unknown) {
      if (unknown >= starts[front + 1] && std::exchange(listed_by[unknown], front) != front)
        border.push_back(unknown);
    };
    border.clear();
    for (const int32_t child : children[front]) std::ranges::for_each(borders[child], list);
    for (const Entry& entry : own) list(std::max(entry.row, entry.column));
    std::ranges::sort(border);
    borders.targets.insert(borders.targets.end(), border.begin(), border.end());
    borders.end_list();
    places_.resize(borders.targets.size());

    int32_t next = 0;
    for (int32_t unknown = starts[front]; unknown < starts[front + 1]; ++unknown)
      place[unknown] = next++;
    for (const int32_t unknown : border) place[unknown] = next++;
    for (Entry& entry : own) entry = {entry.value, place[entry.row], place[entry.column]};
    for (const int32_t child : children[front]) {
      for (int64_t k = borders.offsets[child]; k < borders.offsets[child + 1]; ++k)
        places_[k] = place[borders.targets[k]];
    }
  }
}

void Analysis::schedule() {
  constexpr double kPieces = 32;
  constexpr double kLeastWork = 1e6;
  constexpr double kOverhead = 4000;  // of a front, in multiplications
  std::vector<double> own_work(front_count());
  std::vector<double> subtree_work(front_count());
  for (int32_t front = 0; front < front_count(); ++front) {
    own_work[front] = kOverhead + static_cast<double>(width(front) + 8) *
                                      std::pow(width(front) + borders.degree(front), 2);
    subtree_work[front] += own_work[front];
    if (parents_[front] >= 0) subtree_work[parents_[front]] += subtree_work[front];
  }
  const double most =
      std::max(std::ranges::fold_left(own_work, 0.0, std::plus()) / kPieces, kLeastWork);
  double gathered = 0;
  for (int32_t front = 0; front < front_count(); ++front) {
    if (subtree_work[front] > most) {
      top_.push_back(front);
      continue;
    }
    subtrees_.targets.push_back(front);
    gathered += own_work[front];
    const bool ends_subtree = parents_[front] < 0 || subtree_work[parents_[front]] > most;
    if (ends_subtree && gathered > most / 4) {
      subtrees_.end_list();
      gathered = 0;
    }
  }
  if (gathered > 0) subtrees_.end_list();
}

void Analysis::for_each_front(const std::function<void(int32_t)>& factor) const {
  cpu::parallel_each(subtrees_.size(), cpu::kChunkWork,
                     [&](int64_t i) { std::ranges::for_each(subtrees_[i], std::cref(factor)); });
  std::ranges::for_each(top_, std::cref(factor));
}

}  // namespace lacuna::sparse
