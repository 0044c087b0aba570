#pragma once

// Layers on a graph: a sparse square matrix whose row i has the nodes that node i hears from. The
// nodes' features `x` may be dense or sparse.

#include "lacuna/train/nn/layers.h"

namespace lacuna::nn {

/// D^-1/2 (A + I) D^-1/2 as CSR, where D has the row sums; without `self_loops`, of A alone. A
/// negative sum is an error.
Tensor normalized_adjacency(const Tensor& adjacency, bool self_loops = true);

/// graph · x · weight + bias (Kipf and Welling, 2017). The graph is used as it is, so normalise it
/// first.
struct GraphConv : Module {
  GraphConv(int64_t inputs, int64_t outputs, const LinearOptions& options = {});
  Tensor forward(const Tensor& graph, const Tensor& x) const;
  Tensor operator()(const Tensor& graph, const Tensor& x) const { return forward(graph, x); }

  Tensor weight;  // [inputs, outputs]
  Tensor bias;
};

struct GraphAttentionOptions {
  int64_t heads = 1;
  /// Whether the heads' outputs are put side by side, or averaged.
  bool concat = true;
  /// Of the attention weights, in training.
  double dropout = 0;
  double negative_slope = 0.2;
  bool bias = true;
};

/// Each node attends to those at the entries of its row (Veličković et al., 2018). The graph's
/// values are not used, and a node attends to itself only if the graph has that entry.
struct GraphAttention : Module {
  GraphAttention(int64_t inputs, int64_t outputs, const GraphAttentionOptions& chosen = {});
  Tensor forward(const Tensor& graph, const Tensor& x) const;
  Tensor operator()(const Tensor& graph, const Tensor& x) const { return forward(graph, x); }

  GraphAttentionOptions options;
  Tensor weight;          // [inputs, outputs × heads]
  Tensor receiver_score;  // [outputs, heads]
  Tensor sender_score;
  Tensor bias;
};

}  // namespace lacuna::nn
