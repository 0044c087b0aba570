#include <cmath>
#include <filesystem>
#include <string>

#include <gtest/gtest.h>

#include "tests/distributed/model.h"

namespace lacuna::distributed {
namespace {

class Shares : public testing::Test {
 protected:
  void TearDown() override {
    world.barrier();
    world.together([&] {
      if (world.rank() == 0) std::filesystem::remove_all(folder);
    });
  }

  // Each row gets a gradient of its own.
  void pass() const { (table(arange(kRows)).flatten() * arange(1, kRows + 1)).sum().backward(); }

  static constexpr int64_t kRows = 12;
  const ProcessGroup world = ProcessGroup::world();
  const std::string folder = testing::TempDir() + "shares";
  ShardedEmbedding table{world, kRows, 1};
};

TEST_F(Shares, AreSavedWholeHoweverTheyAreAdded) {
  table.to(kDouble);
  io::Checkpoint inner;
  const Generator own(world.rank());
  inner.add("table", table).add("random", own);
  const Tensor whole = table.gather();
  for (int way = 0; way < 3; ++way) {
    ShardedCheckpoint run(world);
    way == 0   ? run.add("x", table.weight)
    : way == 1 ? run.add("x", table.weight.detach())
               : run.add("x", inner);
    run.save(folder);
    table.weight.detach().zero_();
    run.load(folder);
    EXPECT_TRUE(equal(table.gather(), whole)) << way;
  }
}

TEST_F(Shares, OfAnOptimizersStateAreSavedWithoutTheModule) {
  optim::Adagrad optimizer(table.parameters(), {.row_wise = true});
  pass();
  optimizer.step();
  ShardedCheckpoint(world).add("optimizer", optimizer).save(folder);
  optim::Adagrad resumed(table.parameters(), {.row_wise = true});
  ShardedCheckpoint(world).add("optimizer", resumed).load(folder);
  EXPECT_TRUE(equal(resumed.state_dict().at("0.sum"), optimizer.state_dict().at("0.sum")));
}

TEST_F(Shares, AreNotOverwrittenOrSummedAsCopies) {
  const Tensor whole = table.gather();
  const DataParallel replicas(world, table.parameters());
  EXPECT_TRUE(equal(table.gather(), whole));
  replicas.backward(table(arange(kRows)).sum());
  EXPECT_TRUE(near(table.weight.grad(), ones_like(table.weight), 1e-6));
}

TEST_F(Shares, AreRefusedWhereTheyWouldPassForTheWhole) {
  if (world.size() == 1) GTEST_SKIP() << "one rank cannot disagree";
  EXPECT_ERROR(io::Checkpoint().add("table", table).save(folder), "use a ShardedCheckpoint");
  EXPECT_ERROR(world.broadcast(table.weight), "a share of a table");
  EXPECT_ERROR(ShardedCheckpoint(world).add("average", table.weight.detach().clone()).save(folder),
               "average differs between the ranks");
  EXPECT_FALSE(ShardedCheckpoint::exists(folder));
}

TEST_F(Shares, AreClippedByTheWholeNorm) {
  const Tensor copied = ones(1, requires_grad());
  pass();
  copied.mutable_grad() = full(1, 5.0);
  const double norm = std::sqrt(650 + 25);
  EXPECT_NEAR(clip_grad_norm_({table.weight, copied}, 1), norm, 1e-4);
  EXPECT_TRUE(holds(copied.grad(), {5 / norm}, 1e-6));
}

TEST_F(Shares, AreInitialisedAsOneTable) {
  const ShardedEmbedding large(world, 1200, 2);
  manual_seed(1);
  nn::init::xavier_uniform_(large.weight);
  const Tensor whole = large.gather();
  EXPECT_FALSE(equal(whole[0], whole[1]));
  EXPECT_LE(whole.abs().max().item<double>(), std::sqrt(6.0 / 1202));
}

}  // namespace
}  // namespace lacuna::distributed
