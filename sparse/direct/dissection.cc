#include "lacuna/sparse/direct/dissection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

#include "lacuna/sparse/eigen/minimum_degree.h"

namespace lacuna::sparse {
namespace {

constexpr int32_t kLargestLeaf = 64;

// Some vertices of the whole graph, and the edges among them.
struct Subgraph {
  Adjacency edges;
  std::vector<int32_t> names;
};

enum class Side : uint8_t { kFirst, kSecond, kSeparator };

// A breadth-first search, which can go on from further roots.
struct Levels {
  explicit Levels(const Adjacency& searched) : graph(&searched), of(searched.size(), -1) {
    visited.reserve(of.size());
  }

  void search_from(int32_t root) {
    of[root] = 0;
    visited.push_back(root);
    for (size_t next = visited.size() - 1; next < visited.size(); ++next) {
      const int32_t vertex = visited[next];
      for (const int32_t other : (*graph)[vertex]) {
        if (of[other] >= 0) continue;
        of[other] = of[vertex] + 1;
        visited.push_back(other);
      }
    }
  }

  int32_t depth() const { return of[visited.back()]; }

  // The vertex of least degree in the last level.
  int32_t far_corner() const {
    auto last = visited | std::views::reverse |
                std::views::take_while([&](int32_t vertex) { return of[vertex] == depth(); });
    return std::ranges::min(last, {}, [&](int32_t vertex) { return graph->degree(vertex); });
  }

  const Adjacency* graph;
  std::vector<int32_t> of;
  std::vector<int32_t> visited;
};

// Splits between two components, as near the middle as possible.
std::vector<Side> split_components(Levels levels) {
  const auto size = std::ssize(levels.of);
  auto cut = std::ssize(levels.visited);
  for (int32_t root = 0; root < size; ++root) {
    if (levels.of[root] >= 0) continue;
    if (const auto end = std::ssize(levels.visited);
        std::abs(2 * end - size) < std::abs(2 * cut - size))
      cut = end;
    levels.search_from(root);
  }
  std::vector sides(size, Side::kSecond);
  for (const int32_t vertex : levels.visited | std::views::take(cut)) sides[vertex] = Side::kFirst;
  return sides;
}

struct LevelCut {
  int32_t level = -1;
  double cost = HUGE_VAL;
};

// The level that is smallest beside the product of the sizes of the two sides.
LevelCut best_level(const Levels& levels) {
  constexpr double kSmallestShare = 0.2;
  std::vector<double> widths(levels.depth() + 1);
  for (const int32_t level : levels.of) ++widths[level];
  const auto size = static_cast<double>(levels.of.size());
  LevelCut best;
  double before = 0;
  for (int32_t level = 0; level <= levels.depth(); before += widths[level++]) {
    const double after = size - before - widths[level];
    const double cost = widths[level] / before / after;
    if (std::min(before, after) >= kSmallestShare * size && cost < best.cost) best = {level, cost};
  }
  return best;
}

// Empty if there is no balanced cut.
std::vector<Side> bisect(const Adjacency& graph) {
  constexpr int kSearches = 3;
  Levels levels(graph);
  levels.search_from(0);
  if (std::ssize(levels.visited) < graph.size()) return split_components(std::move(levels));
  LevelCut cut = best_level(levels);
  for (int32_t root = levels.far_corner(), search = 1; search < kSearches; ++search) {
    Levels other(graph);
    other.search_from(root);
    root = other.far_corner();
    if (const LevelCut found = best_level(other); found.cost < cut.cost) {
      cut = found;
      levels = std::move(other);
    }
  }
  if (cut.level < 0) return {};

  std::vector<Side> sides(graph.size());
  const auto is_beyond = [&](int32_t vertex) { return levels.of[vertex] > cut.level; };
  for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
    const bool separates =
        levels.of[vertex] == cut.level && std::ranges::any_of(graph[vertex], is_beyond);
    sides[vertex] = separates ? Side::kSeparator : is_beyond(vertex) ? Side::kSecond : Side::kFirst;
  }
  return sides;
}

// Appends the order of a part, or returns false if it is the whole graph and cannot be cut.
bool dissect(const Adjacency& graph, std::span<const int32_t> names, std::vector<int32_t>& order,
             bool is_whole) {
  const std::vector<Side> sides = graph.size() > kLargestLeaf ? bisect(graph) : std::vector<Side>();
  if (sides.empty()) {
    if (is_whole) return false;
    for (const int32_t vertex : minimum_degree_order(graph)) order.push_back(names[vertex]);
    return true;
  }
  std::array<Subgraph, 3> parts;
  std::vector<int32_t> numbers(graph.size());
  for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
    std::vector<int32_t>& own = parts[std::to_underlying(sides[vertex])].names;
    numbers[vertex] = static_cast<int32_t>(own.size());
    own.push_back(names[vertex]);
  }
  for (const Side side : {Side::kFirst, Side::kSecond}) {
    Subgraph part = std::move(parts[std::to_underlying(side)]);
    for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
      if (sides[vertex] != side) continue;
      for (const int32_t other : graph[vertex]) {
        if (sides[other] == side) part.edges.targets.push_back(numbers[other]);
      }
      part.edges.end_list();
    }
    dissect(part.edges, part.names, order, /*is_whole=*/false);
  }
  order.insert(order.end(), parts.back().names.begin(), parts.back().names.end());
  return true;
}

}  // namespace

std::optional<std::vector<int32_t>> dissection_order(const Adjacency& graph) {
  const std::vector<int32_t> names(std::from_range, std::views::iota(0, graph.size()));
  std::vector<int32_t> order;
  order.reserve(names.size());
  if (!dissect(graph, names, order, /*is_whole=*/true)) return std::nullopt;
  return order;
}

}  // namespace lacuna::sparse
