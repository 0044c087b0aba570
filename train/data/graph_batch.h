#pragma once

/// \file
/// Batches of small graphs.

#include <vector>

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::data {

/// Several graphs as one, whose nodes are theirs in turn. Its patterns are built once, and serve
/// every layer and every epoch that uses the batch.
class GraphBatch {
 public:
  /// Joins sparse square matrices.
  explicit GraphBatch(const std::vector<Tensor>& graphs);

  /// Returns the graphs along the diagonal of one matrix; see block_diag().
  const Tensor& graph() const { return graph_; }
  /// Returns the number of each node's graph, as Long.
  Tensor graph_of_nodes() const;

  /// Reduces dense or sparse features [nodes, width] to [graphs, width]. A graph without nodes
  /// gives 0.
  Tensor pool(const Tensor& x, Reduce reduce) const;

 private:
  Tensor graph_;
  Tensor members_;  // [graphs, nodes]
};

}  // namespace lacuna::data
