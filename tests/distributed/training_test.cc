#include <vector>

#include <gtest/gtest.h>

#include "tests/distributed/model.h"

namespace lacuna::distributed {
namespace {

class Distributed : public testing::Test {
 protected:
  const ProcessGroup group = ProcessGroup::world();
  const bool is_odd_one = group.rank() == group.size() - 1;
};

TEST_F(Distributed, TrainingGivesTheLossesAndWeightsOfOneProcess) {
  for (const int64_t bucket_bytes : {1, 200, 1 << 20}) {
    Trainer alone;
    Trainer run(group, {bucket_bytes});
    for (int step = 0; step < 10; ++step)
      EXPECT_TRUE(near(group.all_reduce(run.step()) / group.size(), alone.step(), 1e-10));
    expect_as_one_process(run);
    for (const Tensor& parameter : run.net.whole_parameters()) {
      for (const Tensor& copy : group.all_gather(parameter.to_dense()))
        EXPECT_TRUE(equal(copy, parameter));
    }
    const std::vector<Tensor> parameters = run.net.parameters();
    EXPECT_EQ(parameters[0].size(0), (101 + group.size() - 1 - group.rank()) / group.size());
    EXPECT_TRUE(parameters[0].grad().is_sparse() && parameters[2].grad().is_sparse() &&
                !parameters.back().grad().defined());
  }
}

TEST_F(Distributed, BucketsLeaveWhileBackwardRuns) {
  const Tensor early = ones(1000, requires_grad());
  const Tensor late = ones(1000, requires_grad());
  const DataParallel replicas(group, {early, late}, {.bucket_bytes = 4000});
  const Tensor hidden = early.exp();
  const int64_t before = group.bytes_sent();
  // The barrier lets the descriptions of the late one's bucket arrive before the early one is
  // reached.
  hidden.register_hook([&](const Tensor&) { group.barrier(); });
  int64_t sent_meanwhile = 0;
  early.register_hook([&](const Tensor&) { sent_meanwhile = group.bytes_sent() - before; });
  replicas.backward((hidden * late).sum());
  EXPECT_EQ(sent_meanwhile > 0, group.size() > 1);
}

TEST_F(Distributed, GradientsMayComeFromDifferentStreams) {
  std::vector<Tensor> parameters;
  for (int i = 0; i < 4; ++i) {
    const StreamGuard own{Stream(default_device())};
    parameters.push_back(ones(50, requires_grad()));
    parameters.back().register_hook([&](const Tensor& grad) { return group.barrier(), grad * 2; });
  }
  cuda::synchronize(default_device());
  DataParallel(group, parameters, {.bucket_bytes = 400})
      .backward(stack(parameters).sum() * group.rank());
  for (const Tensor& each : parameters) EXPECT_TRUE(holds(each.grad().mean(), group.size() - 1));
}

TEST_F(Distributed, GradientsAddUpAfterHooksAndBuffersFollowRankZero) {
  const nn::BatchNorm1d norm(1);
  const DataParallel replicas(group, norm);
  norm.weight.requires_grad_(false);
  norm.bias.register_hook([](const Tensor& grad) { return grad * 10; });
  for (int pass = 0; pass < 2; ++pass)
    replicas.backward(norm(full({2, 1}, 10.0 * (1 + group.rank()))).sum() * group.rank());
  EXPECT_TRUE(holds(norm.bias.grad(), {20 * (group.size() - 1)}, 1e-6));
  EXPECT_FALSE(norm.weight.grad().defined());
  EXPECT_TRUE(holds(norm.running_mean, {1.9}, 1e-6));
}

TEST_F(Distributed, IdsTravelOnceAndARankMayHaveNone) {
  const ShardedEmbeddingBag table(group, 5, 8, {.mode = Reduce::kSum});
  const Tensor whole = table.gather();
  EXPECT_FALSE(equal(whole[0], whole[1]));
  const Tensor ids = full(is_odd_one ? 1000 : 0, 0);
  const int64_t before = group.bytes_sent();
  const Tensor sums = table(ids, tensor({0}), ones(ids.numel()) / 500);
  sums.sum().backward();
  EXPECT_LE(group.bytes_sent() - before, 4 + 32);
  EXPECT_TRUE(near(sums[0], whole[0] * (is_odd_one ? 2 : 0), 1e-4));
  EXPECT_EQ(table.weight.grad().nnz(), group.rank() == 0);
  EXPECT_TRUE(holds(table.weight.grad().sum(), group.rank() == 0 ? 16.0 / group.size() : 0, 1e-4));
}

TEST_F(Distributed, ABadIdOrAFailedPassOnOneRankIsAnErrorOnAll) {
  const ShardedEmbeddingBag table(group, 5, 2);
  EXPECT_ERROR(table(tensor({{0, is_odd_one ? 5 : 4}})), "must be in [0, 5)");
  EXPECT_ERROR(table(tensor({0, 1}), tensor({is_odd_one ? 1 : 0})), "must start at 0");
  EXPECT_ERROR(ShardedEmbedding(group, is_odd_one ? -1 : 1, 2), "negative");

  Trainer run(group, {1});
  run.step();
  const Tensor bias = run.net.parameters().at(6);
  const Numbers gradient = numbers(bias.grad());
  const auto refuse = [&](const Tensor& /*grad*/) {
    if (is_odd_one) fail("test", "on purpose");
  };
  EXPECT_ERROR(run.replicas->backward([&] { return refuse({}), run.net.loss(0); }), "on purpose");
  for (const Tensor& parameter : {bias, run.net.parameters()[0]}) {
    const unsigned hook = parameter.register_hook(refuse);
    EXPECT_ERROR(run.replicas->backward(run.net.loss(0)), "on purpose");
    parameter.remove_hook(hook);
    EXPECT_EQ(numbers(bias.grad()), gradient);
  }
  run.step();
  expect_as_one_process(run);
}

TEST_F(Distributed, RanksThatDisagreeGetAnError) {
  if (group.size() == 1) GTEST_SKIP() << "one rank cannot disagree";
  EXPECT_ERROR(DataParallel(group, nn::Linear(2, is_odd_one ? 3 : 4)), "Float [3, 2]");
  EXPECT_ERROR(DataParallel(group, nn::Linear(2, 3, {.bias = is_odd_one})), "2 tensors");
  EXPECT_ERROR(ShardedEmbedding(group, 9, is_odd_one ? 3 : 4), "Float [any, 3]");

  const ShardedEmbedding first(group, 9, 2);
  const ShardedEmbedding second(group, 9, 2);
  EXPECT_ERROR((is_odd_one ? first : second)(tensor({1})), "disagree");
  const Tensor w = ones(1, requires_grad());
  const DataParallel replicas(group, {w});
  const Tensor rows = first(tensor({1}));
  EXPECT_ERROR(replicas.backward(is_odd_one ? w.sum() : (w * rows).sum()), "out of step");
  EXPECT_ERROR(replicas.backward((w.requires_grad_(is_odd_one) * rows).sum()),
               "parameters to learn");
}

}  // namespace

}  // namespace lacuna::distributed
