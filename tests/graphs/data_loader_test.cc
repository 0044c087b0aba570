#include <algorithm>
#include <atomic>
#include <memory>
#include <ranges>
#include <semaphore>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

using data::DataLoader;
using Batches = std::vector<Numbers>;

static_assert(std::ranges::input_range<DataLoader<>>);

// The rest of an epoch, or at most so many batches of it.
Batches read(DataLoader<>& loader, size_t most = SIZE_MAX) {
  Batches batches;
  for (const Tensor& batch : loader) {
    batches.push_back(numbers(batch));
    if (batches.size() == most) break;
  }
  return batches;
}

Numbers sorted(const Batches& batches) {
  Numbers all(std::from_range, batches | std::views::join);
  std::ranges::sort(all);
  return all;
}

Tensor with_noise(const Tensor& examples) { return examples + rand(examples.sizes()); }

TEST(DataLoader, GivesEachExampleOnceInANewOrderEachEpoch) {
  DataLoader loader(23, {.batch_size = 5});
  const Batches first = read(loader);
  const Batches second = read(loader);
  EXPECT_EQ(std::tuple(loader.size(), loader.epoch(), first.size(), first.back().size()),
            std::tuple(5, 2, 5, 3));
  EXPECT_EQ(sorted(first), numbers(arange(23)));
  EXPECT_EQ(sorted(second), sorted(first));
  EXPECT_NE(first, second);

  DataLoader plain(5, {.batch_size = 2, .shuffle = false, .drop_last = true});
  EXPECT_EQ(read(plain), (Batches{{0, 1}, {2, 3}}));
  DataLoader none(0, {});
  EXPECT_TRUE(read(none).empty());
}

TEST(DataLoader, GivesTheSameBatchesOnAnyNumberOfWorkersAndLeavesTheProgramsRandomNumbers) {
  const auto epoch = [](int64_t workers) {
    DataLoader loader(40, {.batch_size = 3, .seed = 9, .workers = workers}, with_noise);
    return read(loader);
  };
  const Tensor state = default_generator().get_state();
  EXPECT_EQ(epoch(1), epoch(0));
  EXPECT_EQ(epoch(4), epoch(0));
  EXPECT_TRUE(equal(default_generator().get_state(), state));
}

TEST(DataLoader, SplitsAnEpochAmongRanksInEquallyManySteps) {
  for (const int64_t examples : {1, 12, 13, 17}) {
    Batches all;
    for (int64_t rank = 0; rank < 3; ++rank) {
      manual_seed(rank);
      DataLoader loader(examples, {.batch_size = 2, .rank = rank, .ranks = 3});
      const Batches own = read(loader);
      EXPECT_EQ(std::ssize(own), (examples + 5) / 6);
      EXPECT_FALSE(own.back().empty());
      all.append_range(own);
    }
    const auto [values, inverse, counts] = unique(tensor(sorted(all)));
    EXPECT_TRUE(equal(values, arange(examples)));
    EXPECT_EQ(inverse.numel(), examples + (examples % 6 == 1 ? 2 : 0));
  }
}

TEST(DataLoader, ResumesFromACheckpointWithTheSameBatches) {
  const std::string path = testing::TempDir() + "loader";
  for (const size_t given : {1, 3, 4}) {
    DataLoader first(14, {.batch_size = 4}, with_noise);
    read(first);
    read(first, given);
    io::Checkpoint().add("loader", first).save(path);
    DataLoader second(14, {.batch_size = 4, .workers = 2}, with_noise);
    io::Checkpoint().add("loader", second).load(path);

    EXPECT_EQ(second.epoch(), 1);
    const Batches rest = read(first);
    EXPECT_EQ(rest.size(), 4 - given);
    EXPECT_EQ(read(second), rest);
    EXPECT_EQ(read(second), read(first));
  }
  DataLoader other(15, {});
  EXPECT_ERROR(io::Checkpoint().add("loader", other).load(path), "the loader has 15");
}

TEST(DataLoader, FollowsAStateThatIsLoadedDuringALoop) {
  DataLoader loader(3, {.shuffle = false});
  const StateDict start = loader.state_dict();
  Numbers seen;
  for (const Tensor& batch : loader) {
    seen.push_back(batch.item<double>());
    if (seen.size() == 2) loader.load_state_dict(start);
  }
  EXPECT_EQ(seen, (Numbers{0, 1, 0, 1, 2}));
}

TEST(DataLoader, ThrowsWhereTheBatchWasDueAndLosesNone) {
  for (const int64_t workers : {0, 2}) {
    std::atomic<bool> is_broken = true;
    DataLoader loader(5, {.shuffle = false, .workers = workers}, [&](const Tensor& examples) {
      if (is_broken && examples.item<int>() == 2) throw std::out_of_range("a bad file");
      return std::make_unique<double>(examples.item<double>());
    });
    Numbers seen;
    const auto loop = [&] {
      for (const auto& batch : loader) seen.push_back(*batch);
    };
    EXPECT_THROW(loop(), std::out_of_range);
    EXPECT_EQ(seen, (Numbers{0, 1}));
    is_broken = false;
    loop();
    EXPECT_EQ(seen, (Numbers{0, 1, 2, 3, 4}));
  }
}

TEST(DataLoader, PreparesAheadOnAnotherThreadInTheCallersModes) {
  std::counting_semaphore<> prepared(0);
  const NoGradGuard no_grad;
  DataLoader loader(9, {}, [&](const Tensor& examples) {
    prepared.release();
    return std::tuple(std::this_thread::get_id(), GradMode::is_enabled(), examples.device(),
                      ones(1).device());
  });
  const auto first = loader.begin();
  for (int i = 0; i < 3; ++i) prepared.acquire();
  const auto [thread, records, given, made] = *first;
  EXPECT_NE(thread, std::this_thread::get_id());
  EXPECT_TRUE(!records && given == made && made == ones(1).device());
  EXPECT_FALSE(prepared.try_acquire());
}

TEST(DataLoader, RefusesBadOptions) {
  EXPECT_ERROR(DataLoader(-1, {}), "must not be negative");
  EXPECT_ERROR(DataLoader(1, {.batch_size = 0}), "batch size");
  EXPECT_ERROR(DataLoader(1, {.rank = 2, .ranks = 2}), "no rank 2");
}

}  // namespace
}  // namespace lacuna
