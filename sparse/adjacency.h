#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/sparse/entry_list.h"

namespace lacuna::sparse {

/// A list of numbers for each vertex, for the algorithms on patterns that only the host runs.
struct Adjacency {
  /// The columns of each row of a matrix; an error if it is too large for 32 bits.
  static Adjacency of_rows(std::string_view op, const EntryList& matrix);

  /// Calls `list(add)` twice. It must call `add(vertex, target)` for the same pairs both times.
  template <class List>
  static Adjacency of_pairs(int64_t size, const List& list) {
    Adjacency result;
    std::vector<int64_t>& cursors = result.offsets;
    cursors.assign(size + 2, 0);
    list([&](int64_t vertex, int64_t /*target*/) { ++cursors[vertex + 2]; });
    std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
    result.targets.resize(cursors.back());
    list([&](int64_t vertex, int64_t target) {
      result.targets[cursors[vertex + 1]++] = static_cast<int32_t>(target);
    });
    cursors.pop_back();
    return result;
  }

  int32_t size() const { return static_cast<int32_t>(offsets.size() - 1); }
  int64_t degree(int64_t vertex) const { return offsets[vertex + 1] - offsets[vertex]; }
  std::span<const int32_t> operator[](int64_t vertex) const {
    return {targets.data() + offsets[vertex], targets.data() + offsets[vertex + 1]};
  }

  /// Makes the targets that were appended since the last call the list of a new vertex.
  void end_list() { offsets.push_back(std::ssize(targets)); }

  /// Calls `visit(vertex, target)` for each pair in turn.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (int32_t vertex = 0; vertex < size(); ++vertex) {
      for (const int32_t target : (*this)[vertex]) visit(vertex, target);
    }
  }

  /// For each of so many targets, the vertices that list it, in ascending order.
  Adjacency transposed(int64_t target_count) const;

  std::vector<int64_t> offsets = {0};
  std::vector<int32_t> targets;
};

}  // namespace lacuna::sparse
