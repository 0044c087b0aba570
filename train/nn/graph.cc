#include "lacuna/train/nn/graph.h"

#include <string_view>

#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/ops/sparse_products.h"
#include "lacuna/train/nn/init.h"

namespace lacuna::nn {
namespace {

void check_graph(std::string_view op, const Tensor& graph) {
  const sparse::Matrix matrix = ops::as_matrix(op, graph);
  if (matrix.rows() != matrix.columns())
    fail(op, "the graph must be square, but its shape is ", graph.sizes());
}

}  // namespace

Tensor normalized_adjacency(const Tensor& adjacency, bool self_loops) {
  check_graph("normalized_adjacency", adjacency);
  Tensor links = adjacency.is_floating_point() ? adjacency : adjacency.to(kFloat);
  if (self_loops) links = links + sparse_eye(links.size(0), links.options());
  const Tensor degrees = links.sum(1);
  const Tensor scale = where(degrees == 0, 1, degrees).rsqrt();
  return (scale.unsqueeze(1) * links * scale).to_sparse_csr();
}

GraphConv::GraphConv(int64_t inputs, int64_t outputs, const LinearOptions& options)
    : weight(register_parameter("weight", init::xavier_uniform_(empty({inputs, outputs})))),
      bias(register_parameter("bias", options.bias ? zeros(outputs) : Tensor())) {}

Tensor GraphConv::forward(const Tensor& graph, const Tensor& x) const {
  // The narrower of the two goes through the graph.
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
}

Tensor GraphAttention::forward(const Tensor& graph, const Tensor& x) const {
  check_graph("GraphAttention", graph);
  const Tensor messages = x.matmul(weight).reshape(concat(graph.size(0), sender_score.sizes()));
  const auto at_each_edge = [&](int64_t end, const Tensor& score) {
    const Groups& nodes = graph.sparse("GraphAttention").sparsity().groups(end);
    return ops::spread(nodes, ops::take_distinct((messages * score).sum(1), nodes.keys()));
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
