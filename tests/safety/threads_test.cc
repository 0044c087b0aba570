#include <algorithm>
#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "tests/safety/models.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

constexpr int kThreads = 8;

// Starts them all at one moment, on this thread's default device.
void on_each_thread(const std::function<void(int)>& body) {
  const Device device = default_device();
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int id = 0; id < kThreads; ++id) {
    threads.emplace_back([&, id] {
      const DefaultDeviceGuard where(device);
      start.arrive_and_wait();
      EXPECT_NO_THROW(body(id));
    });
  }
}

class EightThreads : public testing::TestWithParam<Model> {};

INSTANTIATE_TEST_SUITE_P(, EightThreads, testing::ValuesIn(all_models()), AsPrinted());

TEST_P(EightThreads, TrainTheirOwnModelsAsOneWould) {
  const auto train = [](const Training& training) {
    for (int step = 0; step < 5; ++step) {
      training.optimizer->zero_grad();
      training.loss().backward();
      training.optimizer->step();
    }
  };
  const Training expected = GetParam().start();
  train(expected);
  std::vector<Training> own(kThreads);
  for (Training& training : own) training = GetParam().start();
  on_each_thread([&](int id) { train(own[id]); });
  for (const Training& training : own) EXPECT_TRUE(training.weights() == expected.weights());
}

// Each round has new patterns, whose caches fill under contention.
TEST_P(EightThreads, SumTheGradientsOfSharedParameters) {
  const Training expected = GetParam().start();
  (expected.loss() * (kThreads * (kThreads + 1))).backward();
  for (int round = 0; round < 4; ++round) {
    const Training shared = GetParam().start();
    const Tensor shared_graph = round % 2 == 0 ? Tensor() : shared.loss();
    on_each_thread([&](int id) {
      for (int pass = 0; pass < 2; ++pass) {
        ((shared_graph.defined() ? shared_graph : shared.loss()) * (id + 1))
            .backward({}, /*retain_graph=*/true);
        EXPECT_TRUE(shared.parameters[0].grad().sum().isfinite().item<bool>());
      }
    });
    for (size_t i = 0; i < shared.parameters.size(); ++i)
      EXPECT_TRUE(near(shared.parameters[i].grad(), expected.parameters[i].grad()));
  }
}

TEST(Threads, ShareThePoolAndALargePatternForTheSameBits) {
  const auto draw = [] {
    manual_seed(1);
    return skewed_matrix(3000, 3000, 60'000, kFloat).requires_grad_();
  };
  const Tensor x = randn({3000, 24}, requires_grad());
  const auto gradients = [&](const Tensor& a) {
    return autograd::grad({matmul(a, x).tanh().sum()}, {a, x});
  };
  const std::vector expected = gradients(draw());
  const Tensor shared = draw();
  on_each_thread([&](int id) {
    set_num_threads(1 + id % 4);
    const std::vector found = gradients(shared);
    EXPECT_TRUE(equal(found[0], expected[0]) && equal(found[1], expected[1]));
  });
}

TEST(Threads, HaveTheirOwnModesAndGuards) {
  const Tensor w = ones(2, requires_grad());
  std::barrier all_are_set(kThreads);
  on_each_thread([&](int id) {
    const Device device = id % 3 == 0 ? Device(kMeta) : default_device();
    const AutoGradMode mode(id % 2 == 0);
    const DefaultDeviceGuard where(device);
    const Stream stream(w.device());
    const StreamGuard on(stream);
    all_are_set.arrive_and_wait();
    EXPECT_EQ(w.t().requires_grad(), id % 2 == 0);
    EXPECT_EQ(empty(1).device(), device);
    EXPECT_EQ(current_stream(w.device()), stream);
    all_are_set.arrive_and_wait();
  });
}

TEST(Threads, DrawDifferentNumbersAndHandTensorsOver) {
  std::vector<Tensor> drawn(kThreads);
  on_each_thread([&](int id) { drawn[id] = rand(1000, kDouble); });
  const Numbers sorted = numbers(std::get<0>(cat(drawn).sort()));
  EXPECT_EQ(std::ranges::adjacent_find(sorted), sorted.end());
}

TEST(EightReaders, SettleATablesDeferredUpdates) {
  Twins twins(adamw());
  for (int round = 0; round < 6; ++round) {
    twins.train();
    const StateDict state = twins.optimizer->state_dict();
    const Tensor moment = twins.dense_optimizer->state_dict().at("0.exp_avg");
    on_each_thread([&](int id) {
      if (id == 0 && round % 2 == 1) {
        EXPECT_TRUE(twins.agrees(twins.table.clone()));
      } else if (id == 1) {
        EXPECT_TRUE(near(state.at("0.exp_avg").index_select(0, twins.used), moment, 1e-13));
      } else if (id == 2 && round == 5) {
        twins.optimizer.reset();
      }
      // So many repeats that several of the pool's threads meet each row.
      const Tensor picks = randint(Twins::kUsed, default_device().is_cuda() ? 30 : 1500);
      EXPECT_TRUE(near(embedding(twins.table, twins.used.index_select(0, picks)),
                       embedding(twins.twin, picks), 1e-13));
    });
  }
}

}  // namespace

}  // namespace lacuna
