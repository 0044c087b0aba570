// What a training step asks of the device, counted.

#include <algorithm>
#include <map>
#include <string_view>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "benchmarks/counts.h"
#include "tests/devices/fixtures.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

simulator::Counts counts_of(std::string_view name) {
  return bench::count_step(*std::ranges::find(bench::all_workloads(), name, &bench::Workload::name),
                           0.01);
}

TEST_F(Simulated, AStepHasFewLaunchesAndNoWaits) {
  const std::map<std::string_view, int64_t> most_launches = {
      {"bags", 12},      {"bags_row_wise", 12}, {"adamw", 15},     {"logistic", 15},
      {"factorize", 35}, {"gcn", 25},           {"attention", 25}, {"mlp_small", 25},
      {"dlrm", 200},     {"tied", 250},         {"mlp_bf16", 60},  {"window", 12},
      {"pruned", 25}};
  for (const auto& [name, most] : most_launches) {
    const simulator::Counts counts = counts_of(name);
    EXPECT_LE(counts.launches, most) << name;
    EXPECT_EQ(counts.host_waits, 0) << name;
  }
}

TEST_F(Simulated, ATableCostsOneSortHoweverOftenItIsUsed) {
  EXPECT_EQ(counts_of("tied").sorts, 1);
  EXPECT_EQ(counts_of("factorize").sorts, 2);
}

TEST_F(Simulated, PaddedAndWeightedBagsDoNotWait) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor table = randn({9, 4}).requires_grad_();
  const Tensor ids = randint(0, 9, {5, 6});
  optim::LazyAdam optimizer({table});
  const auto step = [&] {
    optimizer.zero_grad();
    (embedding_bag(table, ids, {}, {.mode = Reduce::kMean, .padding_idx = 0}) +
     embedding_bag(table, ids, {}, {.mode = Reduce::kSum, .per_sample_weights = rand({5, 6})}) +
     embedding(table, ids[0].slice(0, 1), 0))
        .sum()
        .backward();
    optimizer.step();
  };
  step();
  const int64_t before = simulator::counts().host_waits;
  step();
  EXPECT_EQ(simulator::counts().host_waits, before);
}

TEST_F(Simulated, TheProfilerCountsLaunchesAndWaits) {
  const Tensor x = randn({8, 8}, gpu(0)).requires_grad_();
  const Tensor seed = ones({8, 8}, gpu(0));
  const Profiler profiler;
  const int64_t before = simulator::counts().launches;
  softmax(matmul(x, seed), 1).backward(seed);
  const int64_t launched = simulator::counts().launches - before;
  int64_t reported = 0;
  for (const Profiler::Row& row : profiler.rows()) {
    reported += row.launches;
    EXPECT_EQ(row.waits, 0) << row.name;
  }
  EXPECT_EQ(reported, launched);

  seed.to_sparse();
  EXPECT_TRUE(std::ranges::any_of(profiler.rows(), [](const auto& row) { return row.waits > 0; }));
  EXPECT_THAT(profiler.table(), testing::HasSubstr("launches"));
}

TEST_F(Simulated, ADeferredStepDoesNotWait) {
  const DefaultDeviceGuard where(gpu(0));
  const Twins twins(adamw());
  twins.train();
  const int64_t before = simulator::counts().host_waits;
  for (int step = 0; step < 70; ++step) twins.optimizer->step();
  EXPECT_EQ(simulator::counts().host_waits, before);
}

}  // namespace
}  // namespace lacuna
