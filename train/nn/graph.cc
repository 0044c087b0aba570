#include "lacuna/train/nn/graph.h"

#include <cmath>
#include <ranges>
#include <string_view>
#include <vector>

#include "lacuna/autograd/internal/attention.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/einsum.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/sets.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/span.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/train/nn/init.h"

namespace lacuna::nn {
namespace {

using internal::as_matrix;

sparse::Matrix checked_block(std::string_view op, const Tensor& graph, const Tensor& x) {
  const sparse::Matrix block = as_matrix(op, graph);
  if (block.rows() > block.columns())
    fail(op, "a block's rows must be its first columns, but its shape is ", graph.sizes());
  internal::check_features(op, block, x);
  return block;
}

// The features of the nodes that get a result.
Tensor of_receivers(const Tensor& x, int64_t receivers) {
  return receivers == x.size(0) ? x : x.narrow(0, 0, receivers);
}

// For each entry of a graph, the row of `x` for the node at one of its ends.
Tensor at_each_edge(const Groups& nodes, const Tensor& x) {
  return internal::spread(nodes, internal::take_distinct(x, nodes.keys()));
}

void check_edge_features(std::string_view op, const Tensor& graph, const Tensor& edges,
                         int64_t width) {
  if (const Dims expected = {graph.nnz(), width}; value_of(op, edges).sizes() != expected)
    fail(op, "the edge features must have shape ", IntArrayRef(expected), ", not ", edges.sizes());
}

// Whether (graph·x)·weight is less work than graph·(x·weight).
bool aggregates_first(const Tensor& graph, const Tensor& x, const Tensor& weight) {
  if (x.is_sparse() || !graph.is_sparse() || graph.dim() != 2)
    return !x.is_sparse() && weight.size(0) < weight.size(1);
  constexpr double kCostOfSparseTerm = 8;  // in terms of a dense product
  const auto cost = [&](int64_t transformed_rows, int64_t aggregated_width) {
    return static_cast<double>(transformed_rows) * static_cast<double>(weight.numel()) +
           kCostOfSparseTerm * static_cast<double>(graph.nnz() * aggregated_width);
  };
  return cost(graph.size(0), weight.size(0)) < cost(graph.size(1), weight.size(1));
}

Tensor with_bias(const Tensor& y, const Tensor& bias) { return bias.defined() ? y + bias : y; }

Tensor new_xavier(int64_t rows, int64_t columns) {
  return init::xavier_uniform_(empty({rows, columns}));
}

// A graph of typed edges as a sparse tensor [relations, receivers, senders].
Tensor by_relation(std::string_view op, const Tensor& graph, const Tensor& types,
                   int64_t relations) {
  if (!types.defined()) {
    if (sparse_of(op, graph).sparsity().dim() != 3 || graph.dim() != 3 ||
        graph.size(0) != relations)
      fail(op, "without types, the graph must be sparse [", relations,
           ", receivers, senders], but its shape is ", graph.sizes());
    return graph;
  }
  const sparse::Matrix matrix = as_matrix(op, graph);
  if (dense_of(op, types).sizes() != graph.nnz())
    fail(op, "the graph has ", graph.nnz(), " entries, but the types have shape ", types.sizes());
  check_same_device(op, graph.device(), types.device());
  const Dims sizes = concat(relations, graph.sizes());
  checked_numel(op, sizes);
  return internal::assemble(
      sizes,
      {dense::checked_indices(op, "the types", dense_of(op, types), relations),
       matrix.t().column_of_each(), matrix.column_of_each()},
      graph.detach().values(), kSparse);
}

}  // namespace

Tensor normalized_adjacency(const Tensor& adjacency, bool self_loops) {
  constexpr std::string_view kOp = "normalized_adjacency";
  if (const sparse::Matrix matrix = as_matrix(kOp, adjacency); matrix.rows() != matrix.columns())
    fail(kOp, "the graph must be square, but its shape is ", adjacency.sizes());
  const DType dtype = adjacency.is_floating_point() ? adjacency.dtype() : kFloat;
  Tensor links = adjacency.to(compute_dtype(dtype));
  if (self_loops) links = links + sparse_eye(links.size(0), links.options());
  // Degrees are computed only for the nodes whose rows have entries, so that the others cost
  // nothing. Those others get a scale of 1, which is appended after the computed scales.
  const Sparsity& sparsity = sparse_of(kOp, links).sparsity();
  const Groups& rows = sparsity.groups(0);
  const Groups& columns = sparsity.groups(1);
  const Tensor degrees = internal::sum_groups(rows, links.values());
  if (const Tensor negative = (degrees < 0).nonzero(); negative.numel() > 0) {
    const auto first = negative[0].item<int64_t>();
    fail(kOp, "node ", dense::item(rows.keys(), first), " has the negative degree ",
         degrees[first].item());
  }
  const Tensor scales = where(degrees == 0, 1, degrees).rsqrt();
  const Tensor found(dense::find(rows.keys(), columns.keys()));
  const Tensor column_scales =
      cat({scales, scales.new_ones(1)}).index_select(0, where(found < 0, rows.size(), found));
  return links
      .with_values(internal::spread(rows, scales) * links.values() *
                   internal::spread(columns, column_scales))
      .to(dtype)
      .to_sparse_csr();
}

GraphConv::GraphConv(int64_t inputs, int64_t outputs, const LinearOptions& options)
    : weight(register_parameter("weight", new_xavier(inputs, outputs))),
      bias(register_parameter("bias", options.bias ? zeros(outputs) : Tensor())) {
  follow_fields(&GraphConv::weight, &GraphConv::bias);
}

Tensor GraphConv::forward(const Tensor& graph, const Tensor& x) const {
  return with_bias(aggregates_first(graph, x, weight) ? graph.matmul(x).matmul(weight)
                                                      : graph.matmul(x.matmul(weight)),
                   bias);
}

GraphAttention::GraphAttention(int64_t inputs, int64_t outputs, const GraphAttentionOptions& chosen)
    : options(chosen) {
  if (options.heads < 1)
    fail("GraphAttention", "the number of heads must be positive, not ", options.heads);
  const int64_t width = checked_numel("GraphAttention", {outputs, options.heads});
  const bool has_edges = checked_numel("GraphAttention", options.edge_features) > 0;
  const auto parameter = [&](const char* name, bool is_used, int64_t rows, int64_t columns) {
    return is_used ? register_parameter(name, new_xavier(rows, columns)) : Tensor();
  };
  weight = parameter("weight", true, inputs, width);
  receiver_score = parameter("receiver_score", !options.v2, outputs, options.heads);
  sender_score = parameter("sender_score", true, outputs, options.heads);
  receiver_weight = parameter("receiver_weight", options.v2, inputs, width);
  edge_weight = parameter("edge_weight", has_edges, options.edge_features, width);
  edge_score = parameter("edge_score", has_edges && !options.v2, outputs, options.heads);
  if (options.bias) bias = register_parameter("bias", zeros(options.concat ? width : outputs));
  follow_fields(&GraphAttention::weight, &GraphAttention::receiver_score,
                &GraphAttention::sender_score, &GraphAttention::receiver_weight,
                &GraphAttention::edge_weight, &GraphAttention::edge_score, &GraphAttention::bias);
}

Tensor GraphAttention::forward(const Tensor& graph, const Tensor& x, const Tensor& edges) const {
  constexpr std::string_view kOp = "GraphAttention";
  const sparse::Matrix block = checked_block(kOp, graph, x);
  if (edges.defined() != edge_weight.defined())
    fail(kOp, "the layer was made for ", options.edge_features, " edge features, but got ",
         edges.defined() ? "some" : "none");
  if (edges.defined()) check_edge_features(kOp, graph, edges, options.edge_features);

  const auto by_head = [&](const Tensor& y) { return y.unflatten(1, sender_score.sizes()); };
  const Sparsity& ends = sparse_of(kOp, graph).sparsity();
  const Groups& receivers = ends.groups(0);
  const Groups& senders = ends.groups(1);
  const Tensor messages = by_head(x.matmul(weight));
  Tensor scores;
  if (options.v2) {
    const Tensor queries = by_head(of_receivers(x, block.rows()).matmul(receiver_weight));
    Tensor joint = at_each_edge(receivers, queries) + at_each_edge(senders, messages);
    if (edges.defined()) joint = joint + by_head(edges.matmul(edge_weight));
    scores = (leaky_relu(joint, options.negative_slope) * sender_score).sum(1);
  } else {
    scores =
        at_each_edge(receivers, (of_receivers(messages, block.rows()) * receiver_score).sum(1)) +
        at_each_edge(senders, (messages * sender_score).sum(1));
    if (edges.defined()) scores = scores + edges.matmul((by_head(edge_weight) * edge_score).sum(1));
    scores = leaky_relu(scores, options.negative_slope);
  }
  // The scores are the whole bias of an attention whose queries and keys have no width.
  const auto heads_first = [](const Tensor& y) {
    return internal::unrounded(y).movedim(-1, 0).unsqueeze(0);
  };
  const Tensor values = heads_first(messages).contiguous();
  const bool drops = is_training() && options.dropout != 0;
  const Tensor attended = internal::attend(
      "GraphAttention",
      {.matrix = block,
       .queries = values.new_empty({1, options.heads, block.rows(), 0}),
       .keys = values.new_empty({1, options.heads, block.columns(), 0}),
       .values = values,
       .bias = heads_first(scores),
       .dropout = drops ? heads_first(dropout(values.new_ones(scores.sizes()), options.dropout))
                        : Tensor(),
       .scale = 1});
  const Tensor heads = attended.squeeze(0).movedim(0, -1).to(messages.dtype());
  return with_bias(options.concat ? heads.flatten(1) : heads.mean(2), bias);
}

SAGEConv::SAGEConv(int64_t inputs, int64_t outputs, const SAGEConvOptions& chosen)
    : options(chosen) {
  const double bound = 1 / std::sqrt(static_cast<double>(larger(inputs, 1)));
  self_weight = register_parameter("self_weight", empty({inputs, outputs}).uniform_(-bound, bound));
  neighbor_weight =
      register_parameter("neighbor_weight", empty({inputs, outputs}).uniform_(-bound, bound));
  if (options.bias) bias = register_parameter("bias", empty(outputs).uniform_(-bound, bound));
  follow_fields(&SAGEConv::self_weight, &SAGEConv::neighbor_weight, &SAGEConv::bias);
}

Tensor SAGEConv::forward(const Tensor& graph, const Tensor& x) const {
  constexpr const char* kOp = "SAGEConv";
  const sparse::Matrix block = checked_block(kOp, graph, x);
  const auto reduced = [&](const Tensor& y) {
    return internal::reduce_neighbors(kOp, block, y, options.reduce);
  };
  const bool is_linear = options.reduce == Reduce::kSum || options.reduce == Reduce::kMean;
  const Tensor heard = !is_linear || aggregates_first(graph, x, neighbor_weight)
                           ? reduced(x).matmul(neighbor_weight)
                           : reduced(x.matmul(neighbor_weight));
  return with_bias(of_receivers(x, block.rows()).matmul(self_weight) + heard, bias);
}

GINConv::GINConv(std::shared_ptr<Layer> network, const GINConvOptions& options)
    : eps(options.train_eps ? register_parameter("eps", tensor(options.eps))
                            : register_buffer("eps", tensor(options.eps))),
      network_(register_module("nn", std::move(network))) {
  follow_fields(&GINConv::eps);
}

Tensor GINConv::forward(const Tensor& graph, const Tensor& x, const Tensor& edges) const {
  constexpr const char* kOp = "GINConv";
  const sparse::Matrix block = checked_block(kOp, graph, x);
  const Tensor own = of_receivers(x, block.rows()) * (1 + eps);
  if (!edges.defined())
    return network_->forward(own + internal::reduce_neighbors(kOp, block, x, Reduce::kSum));

  check_edge_features(kOp, graph, edges, x.size(1));
  const Tensor messages =
      (x.index_select(0, Tensor(block.column_of_each())) + edges).relu().to_dense();
  const Groups& receivers = block.row_groups();
  return network_->forward(own + internal::put_distinct(internal::sum_groups(receivers, messages),
                                                        receivers.keys(), block.rows()));
}

RGCNConv::RGCNConv(int64_t inputs, int64_t outputs, int64_t relations,
                   const RGCNConvOptions& chosen)
    : options(chosen) {
  if (relations < 1 || options.bases < 0)
    fail("RGCNConv", "there cannot be ", relations, " relations with ", options.bases, " bases");
  const Tensor matrices = empty({options.bases > 0 ? options.bases : relations, inputs, outputs});
  for (const Tensor& matrix : matrices.unbind()) init::xavier_uniform_(matrix);
  weight = register_parameter("weight", matrices);
  if (options.bases > 0)
    coefficients = register_parameter("coefficients", new_xavier(relations, options.bases));
  self_weight = register_parameter("self_weight", new_xavier(inputs, outputs));
  if (options.bias) bias = register_parameter("bias", zeros(outputs));
  follow_fields(&RGCNConv::weight, &RGCNConv::coefficients, &RGCNConv::self_weight,
                &RGCNConv::bias);
}

Tensor RGCNConv::forward(const Tensor& graph, const Tensor& x, const Tensor& types) const {
  constexpr const char* kOp = "RGCNConv";
  const Tensor weights =
      coefficients.defined() ? einsum("rb,bio->rio", {coefficients, weight}) : weight;
  const int64_t relations = weights.size(0);
  const Tensor edges = by_relation(kOp, graph, types, relations);
  const int64_t receivers = edges.size(1);
  if (receivers > edges.size(2))
    fail(kOp, "a block's rows must be its first columns, but its shape is ", graph.sizes());

  // One row for each pair of a relation and a receiver that has edges, relation after relation.
  const Groups pairs = internal::groups_along(edges, 2);
  const DenseTensor offsets =
      pairs.offsets().defined()
          ? pairs.offsets()
          : dense::arange(pairs.size() + 1, 0, 1, dense::index_dtype(pairs.size()), edges.device());
  const Pattern by_pair =
      Pattern::from_offsets(offsets, sparse_of(kOp, edges).sparsity().coordinate(2), edges.size(2));
  const Tensor heard = internal::reduce_neighbors(kOp, {by_pair}, x, options.reduce);
  const auto [relation, receiver] = dense::unravel(pairs.keys(), receivers, relations * receivers);
  const Tensor counts = bincount(Tensor(relation), {}, relations).cpu();

  std::vector<Tensor> messages =
      heard.split_with_sizes(std::vector(std::from_range, as_span<const int64_t>(counts)));
  for (const auto& [part, matrix] : std::views::zip(messages, weights.unbind()))
    part = part.matmul(matrix);
  return with_bias(
      of_receivers(x, receivers).matmul(self_weight).index_add(0, Tensor(receiver), cat(messages)),
      bias);
}

}  // namespace lacuna::nn
