#include "lacuna/sparse/direct/elimination_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>

#include "lacuna/sparse/direct/dissection.h"
#include "lacuna/sparse/eigen/minimum_degree.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::sparse {

EliminationTree EliminationTree::of(const Adjacency& graph) {
  constexpr int32_t kSmallestDissected = 2000;
  if (graph.size() < kSmallestDissected) return {graph, minimum_degree_order(graph)};
  std::array<std::optional<EliminationTree>, 2> trees;
  cpu::parallel_each(2, cpu::kChunkWork, [&](int64_t i) {
    if (auto order = i == 0 ? minimum_degree_order(graph) : dissection_order(graph))
      trees[i].emplace(graph, *std::move(order));
  });
  auto& [by_degree, dissected] = trees;
  if (by_degree && dissected && dissected->work() < by_degree->work()) return *std::move(dissected);
  return *std::move(by_degree);  // NOLINT(bugprone-unchecked-optional-access): it never fails
}

EliminationTree::EliminationTree(const Adjacency& graph, std::vector<int32_t> given)
    : order(std::move(given)),
      position(order.size()),
      parent(order.size(), -1),
      column_count(order.size()) {
  for (int32_t i = 0; i < graph.size(); ++i) position[order[i]] = i;
  find_parents(graph);
  renumber_in_postorder();
  count_columns(graph);
  renumber_in_postorder();
}

double EliminationTree::entries() const {
  return std::ranges::fold_left(column_count, 0.0, std::plus());
}

double EliminationTree::work() const {
  return std::ranges::fold_left(column_count, 0.0,
                                [](double total, double count) { return total + count * count; });
}

// Liu's algorithm, with path compression.
void EliminationTree::find_parents(const Adjacency& graph) {
  std::vector ancestor(order.size(), -1);
  for (int32_t i = 0; i < graph.size(); ++i) {
    for (const int32_t neighbor : graph[order[i]]) {
      for (int32_t j = position[neighbor]; j >= 0 && j < i; j = std::exchange(ancestor[j], i)) {
        if (ancestor[j] < 0) parent[j] = i;
      }
    }
  }
}

// The child with the longest column comes last, next to its parent, with which it may share a
// supernode.
void EliminationTree::renumber_in_postorder() {
  const auto size = static_cast<int32_t>(order.size());
  std::vector sizes(size, 1);
  std::vector last_child(size, -1);
  for (int32_t i = 0; i < size; ++i) {
    if (parent[i] < 0) continue;
    sizes[parent[i]] += sizes[i];
    if (int32_t& last = last_child[parent[i]]; last < 0 || column_count[i] >= column_count[last])
      last = i;
  }
  // Parents come before their children here, and hand out the numbers below their own.
  std::vector<int32_t> number(size);
  std::vector<int32_t> next_free(size);
  for (int32_t i = size - 1, next_root = i; i >= 0; --i) {
    if (parent[i] >= 0 && last_child[parent[i]] == i) {
      number[i] = number[parent[i]] - 1;
    } else {
      int32_t& free = parent[i] < 0 ? next_root : next_free[parent[i]];
      number[i] = std::exchange(free, free - sizes[i]);
    }
    next_free[i] = number[i] - 1 - (last_child[i] < 0 ? 0 : sizes[last_child[i]]);
  }
  for (int32_t& each : parent) each = each < 0 ? each : number[each];
  for (int32_t& each : position) each = number[each];
  subtree_size = std::move(sizes);
  for (std::vector<int32_t>* list : {&order, &parent, &subtree_size, &column_count}) {
    for (int32_t i = 0; i < size; ++i) next_free[number[i]] = (*list)[i];
    list->swap(next_free);
  }
}

// Gilbert, Ng and Peyton (1994), in nearly linear time however large the fill is. Each row of the
// factor is a subtree. It adds one at each of its leaves, and takes one away where two of their
// paths meet and above its root, so that sums over subtrees give the counts.
void EliminationTree::count_columns(const Adjacency& graph) {
  const int32_t size = graph.size();
  std::vector last_leaf(size, -1);
  std::vector<int32_t> ancestor(std::from_range, std::views::iota(0, size));
  const auto finished_up_to = [&](int32_t i) {
    while (ancestor[i] != i) i = ancestor[i] = ancestor[ancestor[i]];
    return i;
  };
  for (int32_t j = 0; j < size; ++j) {
    column_count[j] += subtree_size[j] == 1;
    for (const int32_t neighbor : graph[order[j]]) {
      const int32_t i = position[neighbor];
      if (i < j || last_leaf[i] > j - subtree_size[j]) continue;
      ++column_count[j];
      if (const int32_t before = std::exchange(last_leaf[i], j); before >= 0)
        --column_count[finished_up_to(before)];
    }
    if (parent[j] < 0) continue;
    --column_count[parent[j]];
    ancestor[j] = parent[j];
  }
  for (int32_t j = 0; j < size; ++j) {
    if (parent[j] >= 0) column_count[parent[j]] += column_count[j];
  }
}

}  // namespace lacuna::sparse
