#pragma once

#include <vector>

#include "lacuna/sparse/adjacency.h"

namespace lacuna::sparse {

/// An order in which to eliminate the vertices of a graph, and what that costs. Everything but
/// `order` is in the new numbering, which is a postorder of the tree.
struct EliminationTree {
  /// The better of a minimum degree order and a nested dissection.
  static EliminationTree of(const Adjacency& graph);

  /// Follows an order, up to the changes that leave its fill as it is.
  EliminationTree(const Adjacency& graph, std::vector<int32_t> given);

  /// The entries of the Cholesky factor, and twice the multiplications that computing it takes.
  double entries() const;
  double work() const;

  std::vector<int32_t> order;     // the vertex at each position
  std::vector<int32_t> position;  // its inverse
  std::vector<int32_t> parent;    // -1 for a root
  std::vector<int32_t> subtree_size;
  std::vector<int32_t> column_count;  // of the factor, with the diagonal

 private:
  void find_parents(const Adjacency& graph);
  void renumber_in_postorder();
  void count_columns(const Adjacency& graph);
};

}  // namespace lacuna::sparse
