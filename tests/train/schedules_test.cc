#include <algorithm>
#include <functional>
#include <type_traits>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using optim::CosineAnnealingLR, optim::SGD, optim::StepLR, optim::WarmupLR;

Numbers six_rates(const SGD& optimizer, const std::function<void()>& step) {
  Numbers seen;
  for (; seen.size() < 6; step()) seen.push_back(optimizer.lr());
  return seen;
}

TEST(Schedules, GiveTheirRates) {
  const auto rates = []<class Scheduler>(std::type_identity<Scheduler>, auto... settings) {
    SGD optimizer({}, {.lr = 2});
    Scheduler scheduler(optimizer, settings...);
    return six_rates(optimizer, [&] { scheduler.step(); });
  };
  EXPECT_EQ(rates(std::type_identity<StepLR>(), 2, 0.5), (Numbers{2, 2, 1, 1, 0.5, 0.5}));
  EXPECT_EQ(rates(std::type_identity<WarmupLR>(), 4), (Numbers{0.5, 1, 1.5, 2, 2, 2}));
  EXPECT_TRUE(
      near(rates(std::type_identity<CosineAnnealingLR>(), 4, 1, 2), {1, 2, 2, 1.5, 1, 1}, 1e-15));
}

TEST(Schedules, MultiplyInEitherOrder) {
  for (const bool warms_first : {true, false}) {
    SGD optimizer({}, {.lr = 1});
    WarmupLR warmup(optimizer, 4);
    StepLR decay(optimizer, 5, 0.5);
    const auto step = [&] {
      if (warms_first) warmup.step();
      decay.step();
      if (!warms_first) warmup.step();
    };
    EXPECT_TRUE(near(six_rates(optimizer, step), {0.25, 0.5, 0.75, 1, 1, 0.5}, 1e-15));
  }
}

TEST(Schedules, CombineWithAWarmUpFromZeroAndEndAtTheirFloor) {
  SGD optimizer({}, {.lr = 1});
  optimizer.add_param_group({}, {.lr = 0});
  optim::LRScheduler ramp(optimizer, [](int64_t done, double initial) {
    return initial * std::min(static_cast<double>(done) / 2, 1.0);
  });
  StepLR decay(optimizer, 4, 0.5);
  EXPECT_TRUE(near(six_rates(optimizer, [&] { ramp.step(), decay.step(); }),
                   {0, 0.5, 1, 1, 0.5, 0.5}, 1e-15));
  EXPECT_EQ(optimizer.lr(1), 0);

  SGD other({}, {.lr = 1});
  WarmupLR warmup(other, 2);
  CosineAnnealingLR cosine(other, 5, 0.1);
  EXPECT_NEAR(six_rates(other, [&] { warmup.step(), cosine.step(); }).back(), 0.1, 1e-15);
}

TEST(Schedules, FollowARateThatWasSetByHand) {
  SGD optimizer({}, {.lr = 1});
  StepLR decay(optimizer, 2, 0.5);
  optimizer.set_lr(8);
  EXPECT_EQ(six_rates(optimizer, [&] { decay.step(); }), (Numbers{8, 8, 4, 4, 2, 2}));
}

TEST(Schedules, ResumeTogetherWithAGroupThatCameLater) {
  struct Run {
    Run() { checkpoint.add("decay", decay).add("optimizer", optimizer).add("warmup", warmup); }
    void step() { warmup.step(), decay.step(); }

    SGD optimizer{{}, {.lr = 1}};
    WarmupLR warmup{optimizer, 6};
    StepLR decay{optimizer, 2, 0.3};
    io::Checkpoint checkpoint;
  };
  Run first;
  Run second;
  for (Run* run : {&first, &second}) run->optimizer.add_param_group({}, {.lr = 3});
  for (int i = 0; i < 3; ++i) first.step();
  first.optimizer.set_lr(0.7);
  second.checkpoint.load_state_dict(first.checkpoint.state_dict());

  EXPECT_EQ(second.optimizer.lr(), 0.7);
  EXPECT_EQ(six_rates(second.optimizer, [&] { second.step(); }),
            six_rates(first.optimizer, [&] { first.step(); }));
  EXPECT_EQ(second.optimizer.lr(1), first.optimizer.lr(1));
}

}  // namespace
}  // namespace lacuna
