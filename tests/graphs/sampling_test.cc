#include <array>
#include <cmath>
#include <ranges>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using data::NeighborSampler;

// Whether counts could have come from the given probabilities: Pearson's χ² is within 4.5 standard
// deviations, by Wilson and Hilferty's approximation.
testing::AssertionResult passes_chi_squared(const Tensor& counts, const Tensor& weights) {
  const Tensor possible = weights > 0;
  if (counts.masked_select(~possible).any().item<bool>())
    return testing::AssertionFailure() << "something impossible was drawn";
  const Tensor expected =
      weights.masked_select(possible).to(kDouble) / weights.sum() * counts.sum();
  const auto statistic =
      ((counts.masked_select(possible) - expected).square() / expected).sum().item<double>();
  const auto freedom = static_cast<double>(expected.numel() - 1);
  const double deviations =
      (std::cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / std::sqrt(2 / (9 * freedom));
  return std::abs(deviations) < 4.5
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << "χ² is " << statistic << " for " << freedom;
}

// Node 0 hears from all the others, with these weights.
Tensor star(const Tensor& weights) {
  const int64_t n = weights.numel();
  return sparse_coo_tensor(stack({zeros(n, kLong), arange(1, n + 1)}), weights, {n + 1, n + 1});
}

// The entries that the centre of a star gets, in a row for each of many draws.
Tensor drawn_entries(const NeighborSampler& sampler, int64_t draws) {
  return sampler.sample(zeros(draws, kLong)).entries[0].view({draws, -1});
}

TEST(NeighborSampler, GivesBlocksOfTheGraphInAnyLayout) {
  const Tensor dense = skewed_matrix(300, 300, 4000).to_dense();
  const Tensor seeds = tensor({7, 0, 299, 7, 150});
  for (const Layout layout : kSparseLayouts) {
    const Tensor graph = in_layout(dense, layout);
    const auto [nodes, blocks, entries] = NeighborSampler(graph, {40, 3}).sample(seeds);

    EXPECT_TRUE(equal(nodes.slice(0, 0, 5), seeds));
    EXPECT_EQ(std::get<0>(unique(nodes)).numel(), nodes.numel() - 1);
    EXPECT_EQ(blocks[0].sizes(), IntArrayRef({blocks[1].size(1), nodes.numel()}));
    EXPECT_EQ(blocks[1].size(0), 5);
    for (const auto& [block, positions, fanout] :
         std::views::zip(blocks, entries, std::array{3, 40})) {
      EXPECT_EQ(block.layout(), kSparseCsr);
      EXPECT_TRUE(equal(block.indices(), block.to_dense().to_sparse().indices()));
      EXPECT_TRUE(equal(block.values(), graph.values().index({positions})));
      EXPECT_TRUE(equal(find_entries(graph, nodes.index({block.indices()})), positions));
      EXPECT_TRUE(equal(
          block.count_nonzero(1),
          dense.count_nonzero(1).index({nodes.slice(0, 0, block.size(0))}).clamp_max(fanout)));
    }
  }
}

TEST(NeighborSampler, WithEveryNeighborGivesTheWholeGraphsResultAndGradients) {
  const Tensor graph = skewed_matrix(60, 60, 200).to_sparse_csr().requires_grad_();
  const Tensor x = randn({60, 5}, kDouble).requires_grad_();
  const Tensor seeds = tensor({3, 41, 8});
  const nn::GraphConv first(5, 4);
  const nn::GraphAttention second(4, 3, {.heads = 2});
  const nn::SAGEConv third(6, 2);
  std::vector leaves = {graph, x};
  for (const nn::Module* layer :
       std::initializer_list<const nn::Module*>{&first, &second, &third}) {
    layer->to(kDouble);
    leaves.append_range(layer->parameters());
  }
  const auto network = [&](const std::vector<Tensor>& blocks, const Tensor& features) {
    return third(blocks[2], second(blocks[1], first(blocks[0], features).tanh()).tanh());
  };

  const auto sample = NeighborSampler(graph, {-1, 60, -1}).sample(seeds);
  const Tensor sampled = network(sample.blocks, x.index({sample.nodes}));
  const Tensor whole = network({graph, graph, graph}, x).index({seeds});

  EXPECT_TRUE(near(sampled, whole, 1e-12));
  for (const auto& [ours, expected] : std::views::zip(autograd::grad({sampled.sin().sum()}, leaves),
                                                      autograd::grad({whole.sin().sum()}, leaves)))
    EXPECT_TRUE(near(ours, expected, 1e-12));
}

TEST(NeighborSampler, DrawsEachSubsetEquallyOften) {
  const Tensor subsets = (1 << drawn_entries(NeighborSampler(star(ones(7)), {3}), 20'000)).sum(1);
  const Tensor bits_set = ((arange(128).unsqueeze(1) >> arange(7)) & 1).sum(1);
  EXPECT_TRUE(passes_chi_squared(bincount(subsets, {}, 128), bits_set == 3));

  const Tensor many = drawn_entries(NeighborSampler(star(ones(3000)), {150}), 200);
  EXPECT_TRUE(passes_chi_squared(bincount(many.flatten(), {}, 3000), ones(3000)));
  EXPECT_TRUE((std::get<0>(many.sort()).slice(1, 1) > std::get<0>(many.sort()).slice(1, 0, -1))
                  .all()
                  .item<bool>());
}

// The third weight dwarfs the others, so it is always drawn first, and the next two must follow
// theirs.
TEST(NeighborSampler, DrawsByWeightOneAfterAnother) {
  const Tensor rest = tensor({4.0, 0.0, 0.0, 1.0, 2.0, 3.0}, kDouble);
  const Tensor weights = rest + tensor({0.0, 0.0, 1e300, 0.0, 0.0, 0.0}, kDouble);
  const Tensor in_order = (outer(rest, rest) / (10 - rest).unsqueeze(1)) * (1 - eye(6));
  for (const Layout layout : {kSparseCsr, kSparseCsc}) {
    const Tensor graph = in_layout(star(weights), layout);
    const Tensor drawn =
        drawn_entries(NeighborSampler(graph, {3}, {.weights = graph.values()}), 20'000);
    const Tensor pairs = std::get<0>(drawn.masked_select(drawn != 2).view({20'000, 2}).sort());
    EXPECT_TRUE(passes_chi_squared(bincount(pairs.matmul(tensor({6, 1})), {}, 36),
                                   (in_order + in_order.t()).triu().flatten()));
    EXPECT_EQ(drawn_entries(NeighborSampler(graph, {6}, {.weights = graph.values()}), 1).numel(),
              5);
  }
}

TEST(NeighborSampler, DependsOnTheSeedAndNotOnTheThreads) {
  const Tensor graph = skewed_matrix(5000, 5000, 60'000).abs();
  const int before = get_num_threads();
  for (const Tensor& weights : {Tensor(), graph.values()}) {
    const auto draw = [&](int threads, uint64_t seed) {
      set_num_threads(threads);
      const auto sample =
          NeighborSampler(graph, {5, 4}, {weights}).sample(arange(2000), Generator(seed));
      return cat(
          {sample.nodes, sample.entries[0], sample.entries[1], sample.blocks[0].col_indices()});
    };
    EXPECT_TRUE(equal(draw(1, 5), draw(2, 5)) && equal(draw(1, 5), draw(7, 5)));
    EXPECT_FALSE(equal(draw(1, 5), draw(1, 6)));
  }
  set_num_threads(before);
}

TEST(NeighborSampler, TakesNoSeedsOrNoEdgesAndRefusesWhatIsWrong) {
  const Tensor graph = sparse_eye(4);
  EXPECT_EQ(NeighborSampler(graph, {2}).sample(zeros(0, kLong)).blocks[0].sizes(),
            IntArrayRef({0, 0}));
  EXPECT_EQ(NeighborSampler(graph.prune(2), {2}).sample(tensor({1})).blocks[0].nnz(), 0);
  EXPECT_ERROR(NeighborSampler(graph, {2}).sample(tensor({4})), "the seeds");
  EXPECT_ERROR(NeighborSampler(graph, {-2}), "fan-out");
  EXPECT_ERROR(NeighborSampler(graph.slice(0, 1), {2}), "square");
  EXPECT_ERROR(NeighborSampler(eye(4), {2}), "expected a sparse");
  EXPECT_ERROR(NeighborSampler(graph, {2}, {ones(3)}), "4 entries");
  EXPECT_ERROR(NeighborSampler(graph, {2}, {-ones(4)}), "not negative");
  const NeighborSampler sampler(graph, {2});
  graph.set_data(sparse_eye(2));
  EXPECT_ERROR(sampler.sample(tensor({3})), "another pattern");
}

TEST(Subgraph, IsTheDenseSubmatrixAroundHubsToo) {
  const Tensor dense = skewed_matrix(400, 400, 6000).to_dense().index_put_({5}, 2);
  for (const Layout layout : kSparseLayouts) {
    const Tensor graph = in_layout(dense, layout);
    for (const Tensor& nodes :
         {tensor({9, 5, 0, 399}), randperm(400).slice(0, 0, 150), zeros(0, kLong)}) {
      const auto [part, entries] = data::subgraph(graph, nodes);
      const Tensor expected = dense.index({nodes.unsqueeze(1), nodes}).to_sparse();
      EXPECT_TRUE(equal(part.indices(), expected.indices()) &&
                  equal(part.values(), expected.values()));
      EXPECT_TRUE(equal(graph.values().index({entries}), part.values()));
    }
  }
  EXPECT_ERROR(data::subgraph(sparse_eye(3), tensor({1, 2, 1})), "node 1 is given twice");
}

TEST(NegativeEdges, AreUniformAmongWhatIsNotStored) {
  for (const double density : {0.2, 0.9}) {
    const Tensor is_edge = (rand({9, 9}) < density).index_put_({2}, false).index_put_({4}, true);
    const Tensor graph = is_edge.to_sparse_csc();
    const auto counts = [](const Tensor& edges) {
      return bincount(edges[0] * 9 + edges[1], {}, 81);
    };
    const Tensor allowed = ~is_edge & (eye(9) == 0);
    EXPECT_TRUE(passes_chi_squared(counts(data::negative_edges(graph, 9000)), allowed.flatten()));
    EXPECT_TRUE(passes_chi_squared(counts(data::negative_edges(graph, 9000, {.self_loops = true})),
                                   ~is_edge.flatten()));
    EXPECT_TRUE(passes_chi_squared(bincount(data::negative_neighbors(graph, full(2000, 2)), {}, 9),
                                   allowed[2]));
    EXPECT_ERROR(data::negative_neighbors(graph, tensor({2, 4})), "row 4 has every edge");
  }
  EXPECT_TRUE(
      holds(data::negative_neighbors(tensor({{0, 1, 1}, {1, 0, 1}}).to_sparse(), tensor({1, 0})),
            {1, 0}));
  EXPECT_ERROR(data::negative_edges((1 - eye(3)).to_sparse(), 1), "has every edge");
}

}  // namespace
}  // namespace lacuna
