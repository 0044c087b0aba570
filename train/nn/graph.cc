#include "lacuna/train/nn/graph.h"

#include <string_view>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/train/nn/init.h"

namespace lacuna::nn {
namespace {

void check_graph(std::string_view op, const Tensor& graph) {
  const sparse::Matrix matrix = internal::as_matrix(op, graph);
  if (matrix.rows() != matrix.columns())
    fail(op, "the graph must be square, but its shape is ", graph.sizes());
}

}  // namespace

Tensor normalized_adjacency(const Tensor& adjacency, bool self_loops) {
  constexpr std::string_view kOp = "normalized_adjacency";
  check_graph(kOp, adjacency);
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
    : weight(register_parameter("weight", init::xavier_uniform_(empty({inputs, outputs})))),
      bias(register_parameter("bias", options.bias ? zeros(outputs) : Tensor())) {
  follow_fields(&GraphConv::weight, &GraphConv::bias);
}

Tensor GraphConv::forward(const Tensor& graph, const Tensor& x) const {
  // Multiply by the graph on whichever side of the weight the features are narrower.
  const bool widens = !x.is_sparse() && weight.size(0) < weight.size(1);
  const Tensor y = widens ? graph.matmul(x).matmul(weight) : graph.matmul(x.matmul(weight));
  return bias.defined() ? y + bias : y;
}

GraphAttention::GraphAttention(int64_t inputs, int64_t outputs, const GraphAttentionOptions& chosen)
    : options(chosen) {
  if (options.heads < 1)
    fail("GraphAttention", "the number of heads must be positive, not ", options.heads);
  const int64_t width = checked_numel("GraphAttention", {outputs, options.heads});
  weight = register_parameter("weight", init::xavier_uniform_(empty({inputs, width})));
  receiver_score =
      register_parameter("receiver_score", init::xavier_uniform_(empty({outputs, options.heads})));
  sender_score =
      register_parameter("sender_score", init::xavier_uniform_(empty({outputs, options.heads})));
  if (options.bias) bias = register_parameter("bias", zeros(options.concat ? width : outputs));
  follow_fields(&GraphAttention::weight, &GraphAttention::receiver_score,
                &GraphAttention::sender_score, &GraphAttention::bias);
}

Tensor GraphAttention::forward(const Tensor& graph, const Tensor& x) const {
  check_graph("GraphAttention", graph);
  const Tensor messages = x.matmul(weight).reshape(concat(graph.size(0), sender_score.sizes()));
  const auto at_each_edge = [&](int64_t end, const Tensor& score) {
    const Groups& nodes = sparse_of("GraphAttention", graph).sparsity().groups(end);
    return internal::spread(nodes,
                            internal::take_distinct((messages * score).sum(1), nodes.keys()));
  };
  const Tensor scores = leaky_relu(at_each_edge(0, receiver_score) + at_each_edge(1, sender_score),
                                   options.negative_slope);
  const Tensor attention =
      dropout(softmax(graph.with_values(scores), 1), options.dropout, is_training());
  const Tensor heads = aggregate(attention, messages, Reduce::kSum);
  const Tensor y = options.concat ? heads.flatten(1) : heads.mean(2);
  return bias.defined() ? y + bias : y;
}

}  // namespace lacuna::nn
