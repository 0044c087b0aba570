#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/sparse/adjacency.h"
#include "lacuna/sparse/direct/elimination_tree.h"
#include "lacuna/sparse/kernels/plan_cache.h"

namespace lacuna::sparse {

enum class Factors : uint8_t { kCholesky, kLu };

/// The symbolic phase of a multifrontal factorisation, which depends on no values.
///
/// Unknowns are numbered in the order of elimination. A supernode is a run of them that is
/// eliminated in one dense matrix, its front. That has a row and a column for each of them,
/// followed by one for each later unknown that they are coupled to: the border. What remains of the
/// border is added to the parent's front.
class Analysis final : public Plan {
 public:
  /// For LU, `matching` pairs each row with the column that is put on its diagonal. It throws if
  /// the factors would not fit in memory.
  Analysis(std::string_view op, const Adjacency& matrix, Factors factors,
           std::vector<int32_t> matching = {});

  /// Where one of the matrix's values goes in its front. Cholesky has only the upper triangle.
  struct Entry {
    int32_t value;
    int32_t row;
    int32_t column;
  };

  int32_t front_count() const { return borders.size(); }
  int64_t width(int32_t front) const { return starts[front + 1] - starts[front]; }
  std::span<const Entry> entries_of(int32_t front) const {
    return std::span(entries_).subspan(entry_starts_[front],
                                       entry_starts_[front + 1] - entry_starts_[front]);
  }
  /// The position in the parent's front of each unknown of a border.
  std::span<const int32_t> places_of(int32_t front) const {
    return std::span(places_).subspan(borders.offsets[front], borders.degree(front));
  }

  /// Calls `factor(front)` for each front after its children. Small subtrees run side by side, and
  /// the fronts above them in turn, so that each of those has all threads for its products.
  void for_each_front(const std::function<void(int32_t)>& factor) const;

  std::vector<int32_t> column_of_row;
  std::vector<int32_t> order;   // the row of each unknown
  std::vector<int32_t> starts;  // the first unknown of each front, followed by their number
  Adjacency borders;            // each ascends
  Adjacency children;

 private:
  void find_supernodes(const EliminationTree& tree);
  void list_entries(const Adjacency& matrix, std::span<const int32_t> row_numbers,
                    std::span<const int32_t> column_numbers, Factors factors);
  void find_borders();
  void schedule();

  std::vector<int32_t> front_of_;
  std::vector<int32_t> parents_;
  std::vector<Entry> entries_;
  std::vector<int64_t> entry_starts_;
  std::vector<int32_t> places_;
  Adjacency subtrees_;
  std::vector<int32_t> top_;
};

}  // namespace lacuna::sparse
