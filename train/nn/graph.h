#pragma once

/// \file
/// Graph neural network layers. A graph is a sparse matrix whose row i has an entry for each node
/// that sends messages to node i. The nodes' features `x`, dense or sparse, have a row for each of
/// its columns.
///
/// The matrix may be a rectangular block, such as data::NeighborSampler makes. The result has a row
/// for each of the block's rows, and those nodes must be its first columns.

#include <concepts>
#include <memory>
#include <utility>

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
  /// Whether the scores are those of GATv2 (Brody, Alon and Yahav, 2022), which applies the
  /// attention vector after the leaky ReLU.
  bool v2 = false;
  /// The number of features of each edge, which take part in its score.
  int64_t edge_features = 0;
};

/// A graph attention layer (Veličković et al., 2018), in which each node attends to the nodes at
/// the entries of its row. The graph's values are not used, and a node attends to itself only if
/// the graph has that entry.
struct GraphAttention : Module {
  /// Makes a layer with `outputs` features for each head, Xavier-uniform weights and a bias of
  /// zeros.
  GraphAttention(int64_t inputs, int64_t outputs, const GraphAttentionOptions& chosen = {});
  /// Computes each node's attention-weighted sum of messages, for features of shape [nodes,
  /// inputs]. If the layer has edge features, `edges` has a row of them for each of the graph's
  /// values().
  Tensor forward(const Tensor& graph, const Tensor& x, const Tensor& edges = {}) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x, const Tensor& edges = {}) const {
    return forward(graph, x, edges);
  }

  /// The options that the layer was made with.
  GraphAttentionOptions options;
  /// The weight that turns features into messages, of shape [inputs, outputs × heads].
  Tensor weight;
  /// The attention vector for the receiving node of an edge, of shape [outputs, heads]. GATv2 has
  /// none.
  Tensor receiver_score;
  /// The attention vector for the sending node of an edge, of shape [outputs, heads]. In GATv2 it
  /// is the only attention vector.
  Tensor sender_score;
  /// The weight for the receiving node's features in GATv2, of shape [inputs, outputs × heads].
  Tensor receiver_weight;
  /// The weight for an edge's features, if there are any, of shape [edge_features, outputs ×
  /// heads].
  Tensor edge_weight;
  /// The attention vector for those, of shape [outputs, heads]. GATv2 has none.
  Tensor edge_score;
  /// The bias, with an element for each output feature, or undefined if there is none.
  Tensor bias;
};

/// The options of SAGEConv.
struct SAGEConvOptions {
  /// How the neighbours' features are combined.
  Reduce reduce = Reduce::kMean;
  /// Whether the layer adds a learned bias.
  bool bias = true;
};

/// A GraphSAGE layer (Hamilton, Ying and Leskovec, 2017), which has one weight for a node's own
/// features and another for its neighbours'. The graph's values are not used.
struct SAGEConv : Module {
  /// Makes a layer whose weights and bias are uniform within ±1 / sqrt(inputs).
  SAGEConv(int64_t inputs, int64_t outputs, const SAGEConvOptions& chosen = {});
  /// Computes x·self_weight + reduce(the neighbours' x)·neighbor_weight + bias.
  Tensor forward(const Tensor& graph, const Tensor& x) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x) const { return forward(graph, x); }

  /// The options that the layer was made with.
  SAGEConvOptions options;
  /// The weight for a node's own features, of shape [inputs, outputs].
  Tensor self_weight;
  /// The weight for its neighbours' features, of shape [inputs, outputs].
  Tensor neighbor_weight;
  /// The bias, of shape [outputs], or undefined if there is none.
  Tensor bias;
};

/// The options of GINConv.
struct GINConvOptions {
  /// How much more than a neighbour the node itself counts, at first.
  double eps = 0;
  /// Whether `eps` is learned.
  bool train_eps = false;
};

/// A graph isomorphism layer (Xu et al., 2019), which applies a network to the sum of a node's
/// features and its neighbours'. The graph's values are not used.
class GINConv : public Module {
 public:
  /// Makes a layer around a network, which is registered as "nn". Sparse features reach it as a
  /// sparse tensor, unless there are edge features.
  explicit GINConv(std::shared_ptr<Layer> network, const GINConvOptions& options = {});
  /// Makes a layer that owns its network, such as a Sequential.
  template <std::derived_from<Layer> Network>
  explicit GINConv(Network network, const GINConvOptions& options = {})
      : GINConv(std::make_shared<Network>(std::move(network)), options) {}

  /// Computes network((1 + eps)·x + the sum of the neighbours' x). `edges` may have a row as wide
  /// as `x` for each of the graph's values(). A neighbour then sends relu(its x + that row), as in
  /// GINE (Hu et al., 2020).
  Tensor forward(const Tensor& graph, const Tensor& x, const Tensor& edges = {}) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x, const Tensor& edges = {}) const {
    return forward(graph, x, edges);
  }

  /// The number eps, as a parameter or a buffer without dimensions.
  Tensor eps;

 private:
  std::shared_ptr<Layer> network_;
};

/// The options of RGCNConv.
struct RGCNConvOptions {
  /// If positive, the relations' weights are learned combinations of so many shared matrices.
  int64_t bases = 0;
  /// How the neighbours in one relation are combined.
  Reduce reduce = Reduce::kMean;
  /// Whether the layer adds a learned bias.
  bool bias = true;
};

/// A relational graph convolution (Schlichtkrull et al., 2018), which has a weight for each type of
/// edge. The graph's values are not used. It computes only the pairs of a node and a relation that
/// have edges.
struct RGCNConv : Module {
  /// Makes a layer with Xavier-uniform weights and a bias of zeros.
  RGCNConv(int64_t inputs, int64_t outputs, int64_t relations, const RGCNConvOptions& chosen = {});
  /// Computes x·self_weight + bias, plus for each relation reduce(its neighbours' x)·its weight.
  ///
  /// Either `graph` is a matrix and `types` has the relation of each of its values(), or it is a
  /// sparse tensor [relations, receivers, senders], in which two nodes can have several relations.
  Tensor forward(const Tensor& graph, const Tensor& x, const Tensor& types = {}) const;
  /// Calls forward().
  Tensor operator()(const Tensor& graph, const Tensor& x, const Tensor& types = {}) const {
    return forward(graph, x, types);
  }

  /// The options that the layer was made with.
  RGCNConvOptions options;
  /// The weight of each relation or each basis, of shape [relations or bases, inputs, outputs].
  Tensor weight;
  /// Each relation's combination of the bases, of shape [relations, bases], or undefined if there
  /// are none.
  Tensor coefficients;
  /// The weight for a node's own features, of shape [inputs, outputs].
  Tensor self_weight;
  /// The bias, of shape [outputs], or undefined if there is none.
  Tensor bias;
};

}  // namespace lacuna::nn
