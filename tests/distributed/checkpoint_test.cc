#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "tests/distributed/model.h"
#include "tests/support/files.h"

namespace lacuna::distributed {
namespace {

namespace fs = std::filesystem;

// The first ranks of the job, or none on the others.
std::optional<ProcessGroup> first_ranks(int count) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, ProcessGroup::world().rank() < count ? 0 : MPI_UNDEFINED, 0,
                 &part);
  if (part == MPI_COMM_NULL) return std::nullopt;
  ProcessGroup group(part);
  MPI_Comm_free(&part);
  return group;
}

class Sharded : public testing::Test {
 protected:
  void TearDown() override {
    world.barrier();
    world.together([&] {
      if (world.rank() == 0) fs::remove_all(folder);
    });
  }

  const ProcessGroup world = ProcessGroup::world();
  const std::string folder = testing::TempDir() + "sharded";
};

TEST_F(Sharded, CheckpointLoadsOnAnyNumberOfRanks) {
  EXPECT_FALSE(ShardedCheckpoint::exists(folder));
  int64_t steps = 0;
  for (const int ranks : {4, 1, 3, 2, 4, 4}) {
    if (const auto group = first_ranks(ranks)) {
      Trainer run(group);
      if (steps > 0) run.checkpoint->load(folder);
      EXPECT_EQ(run.steps, steps);
      run.step();
      expect_as_one_process(run);
      run.checkpoint->save(folder);
      EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), group->size() + 1);
    }
    ++steps;
    world.barrier();
  }
}

TEST_F(Sharded, CheckpointRestoresEachRanksGenerator) {
  const Generator own(world.rank());
  ShardedCheckpoint checkpoint(world);
  checkpoint.add("own", own).save(folder);
  const Tensor next = rand(3, own);
  checkpoint.load(folder);
  EXPECT_TRUE(equal(rand(3, own), next));
}

TEST_F(Sharded, CheckpointStaysTheOldOneIfAnyRankCannotSave) {
  Trainer run(world);
  run.step();
  run.checkpoint->save(folder);
  run.step();
  const std::string blocked =
      folder + "/shard-2-" + std::to_string(world.size() - 1) + ".safetensors";
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny = {100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  if (world.rank() == world.size() - 1) setrlimit(RLIMIT_FSIZE, &tiny);
  const auto outcome =
      throws_error([&] { run.checkpoint->save(folder); }, "cannot write " + blocked);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(outcome);
  run.checkpoint->load(folder);
  EXPECT_EQ(run.steps, 1);
  expect_as_one_process(run);
}

TEST_F(Sharded, CheckpointThatIsBrokenOrAnothersChangesNothing) {
  Trainer run(world);
  EXPECT_ERROR(run.checkpoint->load(folder), "cannot read");
  run.checkpoint->save(folder);
  run.step();
  ShardedEmbedding other(world, 7, 3);
  EXPECT_ERROR(ShardedCheckpoint(world).add("net", other).load(folder), "net.weight is missing");
  world.together([&] {
    if (world.rank() == 0)
      fs::resize_file(folder + "/shard-1-" + std::to_string(world.size() - 1) + ".safetensors",
                      500);
  });
  EXPECT_ERROR(run.checkpoint->load(folder), "cut short");
  expect_as_one_process(run);
}

// Two ranks saved them.
TEST_F(Sharded, CheckpointOfEachVersionStillLoads) {
  for (const char* stored : {"tests/distributed/version_1", "tests/distributed/version_2"}) {
    ShardedEmbedding table(world, 5, 2);
    optim::Adagrad optimizer(table.parameters(), {.row_wise = true});
    ShardedCheckpoint checkpoint(world);
    checkpoint.add("table", table).add("optimizer", optimizer);
    checkpoint.load(stored);
    EXPECT_TRUE(near(table.gather(), arange(10).view({5, 2}), 0));
    EXPECT_TRUE(near(optimizer.state_dict().at("0.sum"), table.share_of(arange(5).square()), 0));
  }
}

// jobs.sh runs each of these as a job of its own.
void train_until(int64_t steps, const std::function<void(const Trainer&)>& after_step) {
  const std::string folder = testing::TempDir() + "job";
  Trainer run(ProcessGroup::world());
  if (ShardedCheckpoint::exists(folder)) run.checkpoint->load(folder);
  while (run.steps < steps) {
    run.step();
    after_step(run);
    if (run.steps % 2 == 0) run.checkpoint->save(folder);
  }
  expect_as_one_process(run);
}

TEST(DISABLED_Job, IsKilled) {
  train_until(9, [](const Trainer& run) {
    if (run.steps == 6 && ProcessGroup::world().rank() == 1) std::raise(SIGKILL);
  });
}

TEST(DISABLED_Job, Resumes) {
  int steps = 0;
  train_until(9, [&](const Trainer& /*run*/) { ++steps; });
  EXPECT_EQ(steps, 5);
}

TEST(DISABLED_Job, LosesARankToAnError) {
  if (ProcessGroup::world().rank() == 1) std::exit(3);
  ProcessGroup::world().barrier();
}

TEST(DISABLED_Job, LosesARankThatLeavesEarly) {
  if (ProcessGroup::world().rank() == 1) return;
  EXPECT_ERROR(ProcessGroup::world().barrier(), "rank 1 at the end of the program");
}

}  // namespace

}  // namespace lacuna::distributed
