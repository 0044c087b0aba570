#pragma once

/// \file
/// Induced subgraphs.

#include "lacuna/autograd/tensor.h"

namespace lacuna::data {

/// The edges among some nodes of a graph.
struct Subgraph {
  /// A CSR matrix that has the graph's values, and a row and a column for each of the nodes, in
  /// their order.
  Tensor graph;
  /// The positions of its entries in the whole graph's values(), as Long.
  Tensor entries;
};

/// Takes the edges of a sparse square matrix whose two ends are both among distinct `nodes`. A node
/// costs its degree, or a search for each of the nodes if that is less. The values are
/// differentiable.
Subgraph subgraph(const Tensor& graph, const Tensor& nodes);

}  // namespace lacuna::data
