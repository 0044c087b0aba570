#include <filesystem>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/distributed/model.h"

namespace lacuna::distributed {
namespace {

// The first table's shares are large enough for deferred updates, and the last has fewer rows than
// there may be ranks.
class Collections : public testing::Test {
 protected:
  Collections() {
    whole.to(kDouble);
    sharded.to(kDouble);
    for (size_t i = 0; i < whole.size(); ++i)
      sharded.table(i).weight.detach().copy_(
          sharded.table(i).share_of(whole.table(i).weight.detach()));
  }

  void expect_same_tables(const ShardedEmbeddingBagCollection& tables) const {
    for (size_t i = 0; i < whole.size(); ++i)
      EXPECT_TRUE(near(tables.table(i).gather(), whole.table(i).weight)) << i;
  }

  const ProcessGroup world = ProcessGroup::world();
  const std::vector<nn::TableShape> shapes = {
      {int64_t{1100} * world.size(), 32}, {9, 3}, {4, 1}, {2, 5}};
  const nn::EmbeddingBagCollectionOptions options = {.mode = Reduce::kMean,
                                                     .feature_tables = {3, 0, 1, 0}};
  nn::EmbeddingBagCollection whole{shapes, options};
  ShardedEmbeddingBagCollection sharded{world, shapes, options};
};

TEST_F(Collections, TrainAsOneProcessWouldAndResume) {
  whole.table(1).weight.requires_grad_(false);
  sharded.table(1).weight.requires_grad_(false);
  optim::AdamW reference(whole.parameters(), {.lr = 0.1});
  optim::AdamW optimizer(sharded.parameters(), {.lr = 0.1});
  for (int step = 0; step < 4; ++step) {
    reference.zero_grad();
    optimizer.zero_grad();
    for (int rank = 0; rank < world.size(); ++rank) {
      const std::vector ids = {randint(2, 3), randint(50, {3, 2}), randint(9, 5), randint(50, 4)};
      const std::vector<Tensor> offsets = {{}, {}, tensor({0, 0, 2}), tensor({0, 1, 1})};
      const std::vector<Tensor> weights = {{}, {}, {}, rand(4, kDouble)};
      const Tensor expected = whole(ids, offsets, weights);
      (expected.sin().sum() / world.size()).backward();
      if (rank != world.rank()) continue;
      const Tensor actual = sharded(ids, offsets, weights);
      EXPECT_TRUE(near(actual, expected));
      actual.sin().sum().backward();
    }
    reference.step();
    optimizer.step();
  }
  const std::string folder = testing::TempDir() + "collection";
  ShardedCheckpoint(world).add("tables", sharded).save(folder);
  expect_same_tables(sharded);

  ShardedEmbeddingBagCollection loaded(world, shapes, options);
  loaded.to(kDouble);
  ShardedCheckpoint(world).add("tables", loaded).load(folder);
  expect_same_tables(loaded);
  world.barrier();
  if (world.rank() == 0) std::filesystem::remove_all(folder);
}

TEST_F(Collections, ReportOneRanksMistakeOnAll) {
  const Tensor ids = tensor({0, 1});
  const bool errs = world.rank() == world.size() - 1;
  EXPECT_ERROR(sharded({ids + errs, ids, ids, ids}), "must be in [0, 2)");
  EXPECT_ERROR(errs ? sharded({ids}) : sharded({ids, ids, ids, ids}), "1 tensors of ids");
  EXPECT_ERROR(sharded({ids, ids, ids, ids.slice(0, errs)}), "feature 3 has 1 bags");
  EXPECT_TRUE(near(sharded({ids, ids, ids, ids}), whole({ids, ids, ids, ids})));
}

TEST_F(Collections, AreTheWayToSpreadIdsSinceAHashEmbeddingIsRefused) {
  if (world.size() == 1) GTEST_SKIP() << "one rank cannot disagree";
  const nn::HashEmbedding users(4);
  EXPECT_ERROR(DataParallel(world, users), "belongs to a HashEmbedding");
}

}  // namespace
}  // namespace lacuna::distributed
