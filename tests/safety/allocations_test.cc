#include <string_view>
#include <thread>

#include <gtest/gtest.h>

#include "lacuna/engine/recomputation.h"
#include "tests/safety/failing_heap.h"
#include "tests/safety/models.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

enum class Phase : uint8_t { kForward, kBackward, kUpdate, kDone };

// Goes on from a phase of a step, and returns the one that ran out of memory.
Phase run_from(Phase phase, const Training& training) {
  try {
    if (phase != Phase::kUpdate) {
      phase = Phase::kForward;
      const Tensor loss = training.loss();
      phase = Phase::kBackward;
      loss.backward();
    }
    phase = Phase::kUpdate;
    training.optimizer->step();
    return Phase::kDone;
  } catch (const std::bad_alloc&) {
    heap::recover();
  } catch (const Error& error) {
    heap::recover();
    EXPECT_NE(std::string_view(error.what()).find("out of memory"), std::string_view::npos)
        << error.what();
  }
  return phase;
}

struct Trial {
  // Gradients are never reset, so that a later step adds into those of the first.
  Training start() const {
    Training training = model.start();
    if (is_warm) run_from(Phase::kForward, training);
    training.gradients();  // sums a table's, so that every trial adds in the same order
    return training;
  }

  // Says whether the step got as far as that allocation.
  bool fail_at(int64_t nth, const Training& expected) const {
    const Training training = start();
    const auto weights = training.weights();
    const auto gradients = training.gradients();
    empty_cache();
    heap::fail_at(nth, for_good);
    const Phase failed = run_from(Phase::kForward, training);
    const bool was_reached = heap::recover() || failed != Phase::kDone;
    if (failed != Phase::kDone) {
      EXPECT_TRUE(GradMode::is_enabled() && !engine::is_recomputing() &&
                  !engine::Recomputation::running());
      EXPECT_TRUE(training.weights() == weights);
      EXPECT_TRUE(training.gradients() ==
                  (failed == Phase::kUpdate ? expected.gradients() : gradients));
      EXPECT_EQ(run_from(failed, training), Phase::kDone);
    }
    EXPECT_TRUE(training.weights() == expected.weights());
    return was_reached;
  }

  int64_t fail_each() const {
    const Training expected = start();
    run_from(Phase::kForward, expected);
    expected.gradients();  // the first read of a table's frees its ingredients
    int64_t nth = 0;
    for (bool was_reached = true; was_reached && !testing::Test::HasFailure(); nth += was_reached) {
      empty_cache();
      const int64_t before = heap::live_blocks();
      was_reached = fail_at(nth, expected);
      empty_cache();
      const int64_t leaked = heap::live_blocks() - before;
      EXPECT_TRUE(leaked == 0 && !testing::Test::HasFailure())
          << "allocation " << nth << " leaks " << leaked << ", warm " << is_warm << ", for good "
          << for_good;
    }
    return nth;
  }

  Model model;
  bool is_warm;
  bool for_good;
};

class OutOfMemory : public testing::TestWithParam<Model> {};

INSTANTIATE_TEST_SUITE_P(, OutOfMemory, testing::ValuesIn(all_models()), AsPrinted());

TEST_P(OutOfMemory, AtEachAllocationOfAStepLosesNothing) {
  set_num_threads(1);
  int64_t faults = 0;
  // A new thread's pool is empty, and once closed it hides no allocation.
  std::thread([&] {
    cpu::small_pool.closed = true;
    for (const bool is_warm : {false, true}) {
      for (const bool for_good : {false, true})
        faults += Trial{GetParam(), is_warm, for_good}.fail_each();
    }
  }).join();
  EXPECT_GT(faults, 400);
  RecordProperty("faults", std::to_string(faults));
}

// Calls `attempt` with each of its allocations failing in turn, each time on a new subject. After a
// failure it is called again, and must then leave what it would have left at once.
template <class Make, class Attempt, class Check>
void expect_to_survive(const Make& make, const Attempt& attempt, const Check& check) {
  set_num_threads(1);
  int64_t nth = 0;
  std::thread([&] {
    cpu::small_pool.closed = true;
    for (bool has_failed = true; has_failed && !testing::Test::HasFailure(); ++nth) {
      manual_seed(0);
      auto subject = make();
      empty_cache();
      heap::fail_at(nth, /*for_good=*/true);
      try {
        attempt(subject);
        has_failed = heap::recover();
      } catch (const std::exception&) {
        EXPECT_TRUE(heap::recover());
        attempt(subject);
      }
      check(subject);
    }
  }).join();
  EXPECT_GT(nth, 10) << "it stopped at allocation " << nth;
}

TEST(OutOfMemoryIn, DeferredUpdatesLosesNoStep) {
  // The step is the first, an ordinary one, and one that finds no room for its gap.
  for (const int idle_steps : {-1, 3, 63}) {
    const auto make = [&] {
      Twins twins(adamw());
      if (idle_steps >= 0) twins.train(idle_steps);
      twins.backward(tensor({1, 5}), ones({2, Twins::kWidth}, kDouble));
      twins.dense_optimizer->step();
      return twins;
    };
    const auto read_and_step = [](const Twins& twins) {
      embedding(twins.table, twins.used.slice(0, 2));
      twins.optimizer->step();
    };
    expect_to_survive(make, read_and_step,
                      [](const Twins& twins) { EXPECT_TRUE(twins.agrees(twins.table)); });
  }
}

TEST(OutOfMemoryIn, AHashEmbeddingLosesNoRow) {
  const Tensor ids = tensor({7, 8, 2, 9});
  const Tensor expected = nn::HashEmbedding(3, {.seed = 1})(ids);
  const auto make = [] {
    nn::HashEmbedding table(3, {.max_rows = 4, .seed = 1});
    table(tensor({1, 2, 3})).sum().backward();
    return table;
  };
  expect_to_survive(
      make, [&](const nn::HashEmbedding& table) { table(ids); },
      [&](nn::HashEmbedding& table) {
        table.eval();
        EXPECT_TRUE(equal(table(ids), expected) && holds(table.weight.grad().sum(), 3));
      });
}

}  // namespace

}  // namespace lacuna
