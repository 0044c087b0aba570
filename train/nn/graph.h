#pragma once

/// \file
/// Graph neural network layers. A graph is a sparse square matrix whose row i has an entry for each
/// node that sends messages to node i. The nodes' features `x` may be dense or sparse.

#include "lacuna/train/nn/layers.h"

namespace lacuna::nn {

/// Computes the symmetrically normalised adjacency matrix D^-1/2 (A + I) D^-1/2, as CSR. D is the
/// diagonal matrix of the row sums of A + I. Without `self_loops`, the identity I is left out. A
/// negative row sum is an error.
Tensor normalized_adjacency(const Tensor& adjacency, bool self_loops = true);

/// A graph convolution (Kipf and Welling, 2017). It uses the graph as given, so apply
/// normalized_adjacency() first.
struct GraphConv : Module {
  /// Makes a layer with Xavier-uniform weights and a bias of zeros.
  GraphConv(int64_t inputs, int64_t outputs, const LinearOptions& options = {});
  /// Computes graph·x·weight + bias, for features of shape [nodes, inputs].
  Tensor forward(const Tensor& graph, const Tensor& x) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x) const { return forward(graph, x); }

  /// The weight, of shape [inputs, outputs].
  Tensor weight;
  /// The bias, of shape [outputs], or undefined if there is none.
  Tensor bias;
};

/// The options of GraphAttention.
struct GraphAttentionOptions {
  /// The number of attention heads.
  int64_t heads = 1;
  /// Whether the heads' outputs are concatenated, or else averaged.
  bool concat = true;
  /// The probability of dropping an attention weight in training.
  double dropout = 0;
  /// The slope of the leaky ReLU that is applied to the attention scores.
  double negative_slope = 0.2;
  /// Whether the layer adds a learned bias.
  bool bias = true;
};

/// A graph attention layer (Veličković et al., 2018), in which each node attends to the nodes at
/// the entries of its row. The graph's values are not used, and a node attends to itself only if
/// the graph has that entry.
struct GraphAttention : Module {
  /// Makes a layer with `outputs` features for each head, Xavier-uniform weights and a bias of
  /// zeros.
  GraphAttention(int64_t inputs, int64_t outputs, const GraphAttentionOptions& chosen = {});
  /// Computes each node's attention-weighted sum of messages, for features of shape [nodes,
  /// inputs].
  Tensor forward(const Tensor& graph, const Tensor& x) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x) const { return forward(graph, x); }

  /// The options that the layer was made with.
  GraphAttentionOptions options;
  /// The weight that turns features into messages, of shape [inputs, outputs × heads].
  Tensor weight;
  /// The attention vector for the receiving node of an edge, of shape [outputs, heads].
  Tensor receiver_score;
  /// The attention vector for the sending node of an edge, of shape [outputs, heads].
  Tensor sender_score;
  /// The bias, with an element for each output feature, or undefined if there is none.
  Tensor bias;
};

}  // namespace lacuna::nn
