#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/optimizers.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Work that is quadratic at these sizes would take hours, so these tests need no clock.
constexpr int64_t kMany = kIsSanitized ? 1000 : 100'000;

int64_t peak_megabytes(const std::function<void()>& work) {
  empty_cache();
  const int64_t before = memory_stats().bytes_in_use;
  work();
  return (memory_stats().peak_bytes_in_use - before) >> 20;
}

TEST(Cost, OfABroadcastProductFollowsItsEntries) {
  const Tensor a = sparse_eye(100'000).requires_grad_();
  const Tensor row = arange(1.0, 100'001.0).unsqueeze(0).to_sparse();
  EXPECT_LT(peak_megabytes([&] { (a * row).sum().backward(); }), 20);
  EXPECT_TRUE(equal(a.grad().values(), row.values()));
}

TEST(Cost, OfAWindowFollowsItsEntries) {
  constexpr int64_t kRows = int64_t{1} << 40;
  const Tensor rows = arange(100) * (kRows / 100);
  for (const Layout layout : kSparseLayouts) {
    const Tensor a =
        in_layout(sparse_coo_tensor(stack({rows, arange(100)}), ones(100), {kRows, 100}), layout);
    EXPECT_TRUE(equal(a.narrow(0, 1, kRows - 1).indices()[0], rows.slice(0, 1) - 1));
    EXPECT_EQ(a.slice(0, 0, kRows, 2 * (kRows / 100)).nnz(), 50);
  }
}

TEST(Cost, OfAMaximumIsThatOfItsResult) {
  const Tensor a = skewed_matrix(2000, 2000, 200'000, kFloat).to_sparse_csr().requires_grad_();
  const Tensor x = randn({2000, 128}, requires_grad());
  const Tensor ids = randint(2000, {100, 2000});
  EXPECT_LT(peak_megabytes([&] { aggregate(a, x, Reduce::kMax).sum().backward(); }), 16);
  EXPECT_LT(peak_megabytes([&] { embedding_bag(x, ids, {}, {Reduce::kMin}).sum().backward(); }),
            16);
}

// A dense twin of any of these sparse tensors would take 40 GB.
TEST(Cost, OfAnEinsumFollowsTheEntries) {
  const Tensor a = sparse_eye(100'000).requires_grad_();
  const Tensor cube = stack({a, a}).detach();
  const Tensor x = ones({100'000, 2}).requires_grad_();
  const auto expect_cheap = [](const char* equation, const std::vector<Tensor>& operands,
                               double total) {
    EXPECT_LT(peak_megabytes([&] {
                const Tensor sum = einsum(equation, operands).sum();
                sum.backward();
                EXPECT_EQ(sum.item<double>(), total) << equation;
              }),
              80)
        << equation;
  };
  expect_cheap("ik,jk,ij->ij", {x, x, a}, 2e5);
  expect_cheap("ik,jk,ij->", {x, x, a}, 2e5);
  expect_cheap("bij,ik,jk->bij", {cube, x, x}, 4e5);
  expect_cheap("ijb,br,jr->ir", {cube.movedim(0, 2), ones({2, 2}), x}, 4e5);
  expect_cheap("ij,jk,kl->il", {a, a, x}, 2e5);
  expect_cheap("ij,i,j->ij", {a, x.select(1, 0), x.select(1, 1)}, 1e5);
}

TEST(Cost, OfSamplesAndIndexedWritesIsThatOfTheirResults) {
  const int64_t nodes = 10 * kMany;
  const Tensor hub =
      sparse_coo_tensor(stack({zeros(nodes, kLong), arange(nodes)}), rand(nodes), {nodes, nodes});
  const data::NeighborSampler uniform(hub, {3});
  const data::NeighborSampler weighted(hub, {3}, {hub.values()});
  const Tensor table = zeros({8, nodes}).t();
  const Tensor ids = tensor({0, 5});
  for (int64_t i = 0; i < kMany / 4; ++i) {
    ASSERT_EQ(uniform.sample(ids).blocks[0].nnz() + weighted.sample(ids).blocks[0].nnz(), 6);
    ASSERT_EQ(data::subgraph(hub, ids).graph.nnz(), 2);
    ASSERT_GT(data::negative_edges(hub, 1)[0].item<int64_t>(), 0);
    ASSERT_EQ(table.index_put_({ids, ids}, 1, true).index({ids, ids})[1].item<int64_t>(), i + 1);
  }
}

// Saving and loading take no pointer that would end the deferring.
TEST(Cost, OfAStepIsThatOfItsRowsAndTakesNoMoreMemoryWithTime) {
  const std::string path = testing::TempDir() + "table";
  for (const OptimizerMaker& make :
       {maker<optim::AdamW>(optim::AdamWOptions()), maker<optim::RMSprop>(optim::RMSpropOptions()),
        maker<optim::SGD>(optim::SGDOptions{.momentum = 0.9})}) {
    io::save(path, {{"table", ones({5 * kMany, 32})}});
    const Tensor table = io::load(path).at("table").requires_grad_();
    const auto optimizer = make({table});
    embedding(table, tensor({7})).sum().backward();
    optimizer->step();
    io::save(path, {{"table", table}});
    const int64_t grown = peak_megabytes([&] {
      for (int64_t step = 0; step < kMany; ++step) optimizer->step();
    });
    EXPECT_TRUE(grown == 0 && table[7][0].item<float>() < table[8][0].item<float>());
  }
}

TEST(Cost, OfATableThatIsNotContiguousIsThatOfTheRowsUsed) {
  const Tensor wide = randn({100'000, 64});
  for (const Tensor& view :
       {wide.narrow(1, 0, 32), wide.slice(1, 0, 64, 2), wide.view({64, -1}).t()}) {
    const Tensor table = view.detach().requires_grad_();
    const Tensor copy = view.clone().requires_grad_();
    const Tensor ids = randint(100'000, {8, 4});
    optim::Adagrad optimizer({table});
    const auto step = [&](const Tensor& weight, optim::Adagrad& with) {
      (embedding_bag(weight, ids).sum() + embedding(weight, ids).square().sum()).backward();
      with.step();
    };
    optim::Adagrad reference({copy});
    step(table, optimizer);
    EXPECT_LT(peak_megabytes([&] { step(table, optimizer); }), 1);
    for (int i = 0; i < 2; ++i) step(copy, reference);
    EXPECT_TRUE(equal(table, copy));
  }
}

TEST(Cost, OfALoopOverRowsIsLinear) {
  const Tensor dense = ones({kMany, 64}, requires_grad());
  for (const Tensor& x : {dense, dense.detach().to_sparse_csr().requires_grad_()}) {
    std::vector<Tensor> sums;
    sums.reserve(kMany);
    for (int64_t i = 0; i < kMany; ++i) sums.push_back(x[i].sum());
    const Tensor grad = autograd::grad({stack(sums)}, {x}, {arange(kMany)}, true,
                                       /*create_graph=*/!x.is_sparse())[0];
    EXPECT_TRUE(equal(grad, arange(kMany).unsqueeze(1).expand(x.sizes())));
  }
}

TEST(Cost, OfManyPassesIntoASparseGradientIsLinear) {
  const Tensor table = zeros({4 * kMany, 32}, requires_grad());
  for (int64_t i = 0; i < kMany; ++i)
    embedding(table, tensor({4 * i, 4 * i + 1, int64_t{2}})).sum().backward();
  EXPECT_EQ(table.grad().nnz(), 2 * kMany + 1);
  EXPECT_TRUE(holds(table.grad().select(1, 0).narrow(0, 0, 4),
                    {int64_t{1}, int64_t{1}, kMany, int64_t{0}}));
}

TEST(Cost, OfManyPartsAndGroupsIsLinear) {
  nn::Module model;
  optim::Adam optimizer({});
  for (int64_t i = 0; i < 2 * kMany; ++i)
    optimizer.add_param_group({model.register_parameter(std::to_string(i), ones(1))}, {});
  io::Checkpoint run;
  run.add("model", model).add("optimizer", optimizer);
  run.load_state_dict(run.state_dict());
  EXPECT_EQ(optimizer.group_count(), 2 * kMany + 1);
}

}  // namespace
}  // namespace lacuna
