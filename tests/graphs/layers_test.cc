#include <cmath>
#include <memory>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// A block of 4 receivers and 7 senders, in which receiver 2 hears nothing. Each test runs for each
// layout, with dense and with sparse features.
class OnABlock : public testing::TestWithParam<std::tuple<Layout, bool>> {
 protected:
  // A row for each entry, as a dense tensor [4, 7, ...].
  Tensor by_pair(const Tensor& rows) const { return graph.with_values(rows).to_dense(); }

  // The result and every gradient agree.
  void expect_same(const nn::Module& layer, const Tensor& actual, const Tensor& expected) const {
    ASSERT_TRUE(near(actual, expected, 1e-12));
    std::vector leaves = layer.parameters();
    leaves.push_back(x);
    for (const auto& [ours, wanted] :
         std::views::zip(autograd::grad({actual.sin().sum()}, leaves, {}, true),
                         autograd::grad({expected.sin().sum()}, leaves, {}, true)))
      EXPECT_TRUE(near(ours, wanted, 1e-12));
  }

  Tensor links = (rand({4, 7}) < 0.6).index_put_({2}, false).to(kDouble);
  Tensor graph = in_layout(links * 3, std::get<0>(GetParam()));
  Tensor x = in_layout(randn({7, 3}, kDouble) * (rand({7, 3}) < 0.6),
                       std::get<1>(GetParam()) ? kSparseCsr : kStrided)
                 .requires_grad_();
  Tensor plain = x.to_dense();
  Tensor own = plain.slice(0, 0, 4);
  Tensor edges = randn({graph.nnz(), 3}, kDouble);
};

INSTANTIATE_TEST_SUITE_P(, OnABlock,
                         testing::Combine(testing::ValuesIn(kSparseLayouts), testing::Bool()));

TEST_P(OnABlock, GraphConvUsesTheValues) {
  for (const int64_t outputs : {1, 9}) {
    const nn::GraphConv layer(3, outputs);
    layer.to(kDouble);
    expect_same(layer, layer(graph, x), 3 * links.mm(plain).mm(layer.weight) + layer.bias);
  }
}

TEST_P(OnABlock, SageConvReducesTheNeighbors) {
  const Tensor largest =
      where(links.unsqueeze(2) > 0, plain, -HUGE_VAL).amax(1).nan_to_num(0, 0, 0);
  for (const auto& [reduce, heard] :
       {std::pair(Reduce::kMean, normalize(links, {.p = 1}).mm(plain)),
        {Reduce::kSum, links.mm(plain)},
        {Reduce::kMax, largest}}) {
    for (const int64_t outputs : {1, 9}) {
      const nn::SAGEConv layer(3, outputs, {reduce});
      layer.to(kDouble);
      const Tensor expected =
          own.mm(layer.self_weight) + heard.mm(layer.neighbor_weight) + layer.bias;
      expect_same(layer, layer(graph, x), expected);
    }
  }
}

TEST_P(OnABlock, GinConvSumsTheNeighbors) {
  const auto network = std::make_shared<nn::Sequential>(nn::Linear(3, 5), relu, nn::Linear(5, 2));
  const nn::GINConv layer(network, {.eps = 0.5, .train_eps = true});
  layer.to(kDouble);
  const Tensor start = (1 + layer.eps) * own;
  expect_same(layer, layer(graph, x), network->forward(start + links.mm(plain)));
  expect_same(
      layer, layer(graph, x, edges),
      network->forward(start + ((plain + by_pair(edges)).relu() * links.unsqueeze(2)).sum(1)));
}

TEST_P(OnABlock, RgcnConvHasAWeightForEachRelation) {
  const Tensor types = randint(3, graph.nnz());
  const Tensor by_relation = by_pair(one_hot(types, 4)).movedim(2, 0).to(kDouble);
  for (const int64_t bases : {0, 2}) {
    const nn::RGCNConv layer(3, 2, 4, {.bases = bases});
    layer.to(kDouble);
    const Tensor weights =
        bases > 0 ? layer.coefficients.mm(layer.weight.flatten(1)).view({4, 3, 2}) : layer.weight;
    const auto expected = [&](const Tensor& relations) {
      return own.mm(layer.self_weight) +
             normalize(relations, {.p = 1, .dim = 2}).matmul(plain).bmm(weights).sum(0) +
             layer.bias;
    };
    expect_same(layer, layer(graph, x, types), expected(by_relation));
    const Tensor parallel = maximum(by_relation, by_relation.roll(1, 0));
    expect_same(layer, layer(parallel.to_sparse(), x), expected(parallel));
  }
}

TEST_P(OnABlock, GraphAttentionScoresBothEndsAndTheEdge) {
  for (const auto& [v2, width] : {std::pair(false, 0), {false, 3}, {true, 0}, {true, 3}}) {
    const nn::GraphAttention layer(3, 5, {.heads = 2, .v2 = v2, .edge_features = width});
    layer.to(kDouble);
    const auto project = [](const Tensor& y, const Tensor& weight) {
      return y.matmul(weight).unflatten(-1, {5, 2});
    };
    const Tensor sent = project(plain, layer.weight);
    const Tensor asked = project(own, v2 ? layer.receiver_weight : layer.weight).unsqueeze(1);
    const Tensor carried =
        width > 0 ? project(by_pair(edges), layer.edge_weight) : zeros({5, 2}, kDouble);
    const Tensor scores =
        v2 ? (leaky_relu(asked + sent + carried, 0.2) * layer.sender_score).sum(2)
           : leaky_relu((asked * layer.receiver_score + sent * layer.sender_score +
                         (width > 0 ? carried * layer.edge_score : carried))
                            .sum(2),
                        0.2);
    const Tensor attention = scores.masked_fill(links.unsqueeze(2) == 0, -HUGE_VAL).softmax(1);
    expect_same(layer, layer(graph, x, width > 0 ? edges : Tensor()),
                (attention.unsqueeze(2) * sent).sum(1).flatten(1) + layer.bias);
  }
}

TEST(GraphLayers, TakeAGraphWithoutEdgesAndRefuseWhatDoesNotFit) {
  const Tensor graph = sparse_eye(3);
  const Tensor x = ones({3, 2});
  const nn::SAGEConv sage(2, 2);
  const nn::RGCNConv typed(2, 2, 2);
  EXPECT_TRUE(near(sage(graph.prune(2), x), x.mm(sage.self_weight) + sage.bias, 1e-6));
  EXPECT_TRUE(near(typed(graph.prune(2), x, zeros(0, kLong)), x.mm(typed.self_weight), 1e-6));
  EXPECT_ERROR(sage(graph, ones({4, 2})), "there are 3 nodes");
  EXPECT_ERROR(sage(graph.slice(1, 1), ones({2, 2})), "rows must be its first columns");
  EXPECT_ERROR(typed(graph, x), "without types");
  EXPECT_ERROR(typed(graph, x, tensor({0, 1, 2})), "the types");
  EXPECT_ERROR(nn::GraphAttention(2, 2)(graph, x, x), "made for 0 edge features");
  EXPECT_ERROR(nn::GINConv(nn::Linear(2, 2))(graph, x, ones({3, 1})), "must have shape [3, 2]");
}

TEST(GraphBatch, GivesEachGraphItsOwnResult) {
  const nn::GINConv layer(nn::Linear(3, 2));
  for (const Layout layout : kSparseLayouts) {
    std::vector<Tensor> graphs;
    std::vector<Tensor> features;
    for (const int64_t nodes : {3, 0, 1, 5}) {
      graphs.push_back(in_layout(rand({nodes, nodes}) < 0.5, nodes == 1 ? kSparseCsr : layout));
      features.push_back(randn({nodes, 3}));
    }
    const data::GraphBatch batch(graphs);
    const Tensor y = layer(batch.graph(), cat(features));

    EXPECT_TRUE(holds(batch.graph_of_nodes(), {0, 0, 0, 2, 3, 3, 3, 3, 3}));
    EXPECT_TRUE(holds(batch.pool(y, Reduce::kMean)[1], {0, 0}));
    for (const int i : {0, 2, 3}) {
      const Tensor alone = layer(graphs[i], features[i]);
      EXPECT_TRUE(near(batch.pool(y, Reduce::kMean)[i], alone.mean(0), 1e-6));
      EXPECT_TRUE(near(batch.pool(y.to_sparse(), Reduce::kMax)[i], alone.amax(0), 1e-6));
    }
  }
  EXPECT_ERROR(data::GraphBatch({sparse_eye(2), ones({1, 2}).to_sparse()}),
               "graph 1 must be square");
}

TEST(EdgeLists, MapToEntriesAndAggregateWithRepeats) {
  const Tensor edges = tensor({{2, 0, 2, 2}, {1, 2, 0, 1}});
  const Tensor messages = tensor({{1.0}, {2.0}, {4.0}, {7.0}});
  const Tensor graph = sparse_coo_tensor(edges, ones(4), {3, 3});
  EXPECT_TRUE(holds(find_entries(graph, edges), {2, 0, 1, 2}));
  EXPECT_TRUE(holds(find_entries(graph.to_sparse_csc(), edges), {1, 2, 0, 1}));
  EXPECT_TRUE(holds(find_entries(graph, tensor({{1}, {1}})), {-1}));
  EXPECT_TRUE(holds(aggregate(incidence_matrix(edges[0], 3), messages, Reduce::kMean),
                    {{2}, {0}, {4}}, 1e-6));
  EXPECT_ERROR(incidence_matrix(edges[0], 2), "the indices");
}

}  // namespace
}  // namespace lacuna
