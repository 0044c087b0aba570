// Deferred updates cannot be seen, by any way of reading a table.

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/twins.h"

namespace lacuna {
namespace {

TEST(DeferredReaders, SeeEveryStep) {
  const std::string path = testing::TempDir() + "readers";
  const auto picking = [](const Twins& t) {
    return sparse_coo_tensor(stack({arange(Twins::kUsed), t.used}), ones(Twins::kUsed, kDouble),
                             {Twins::kUsed, t.table.size(0)});
  };
  using Reader = std::function<Tensor(const Twins&)>;
  const std::map<std::string, Reader> readers = {
      {"bags", [](auto& t) { return embedding_bag(t.table, t.used.unsqueeze(1)); }},
      {"maxima",
       [](auto& t) { return embedding_bag(t.table, t.used.unsqueeze(1), {}, {Reduce::kMax}); }},
      {"product", [&](auto& t) { return matmul(picking(t), t.table); }},
      {"columns",
       [](auto& t) {
         return cat(
             {embedding(t.table.slice(1, 0, 3), t.used), embedding(t.table.slice(1, 3), t.used)},
             1);
       }},
      {"later rows",
       [](auto& t) {
         return cat({embedding(t.table, tensor({0})),
                     embedding(t.table.slice(0, 7), t.used.slice(0, 1) - 7)});
       }},
      {"transposed", [](auto& t) { return t.table.t().index_select(1, t.used).t(); }},
      {"pairs of rows",
       [](auto& t) {
         return embedding(t.table.view({-1, 2 * Twins::kWidth}), arange(Twins::kUsed) * 50)
             .slice(1, 0, Twins::kWidth);
       }},
      {"elementwise", [](auto& t) { return (t.table + 0).index_select(0, t.used); }},
      {"saved",
       [&](auto& t) {
         io::save(path, {{"x", t.table}});
         return io::load(path).at("x").to(t.used.device()).index_select(0, t.used);
       }},
  };
  for (const auto& [name, read] : readers) {
    const Twins twins(adamw());
    twins.train();
    EXPECT_TRUE(near(read(twins), twins.twin, 1e-13)) << name;
  }
}

TEST(DeferredReaders, IncludePrintingAndViewsThatWereMadeEarlier) {
  const Twins twins(adamw());
  const Tensor row = twins.table.detach()[100];
  twins.train();
  EXPECT_EQ(to_text(row), to_text(twins.twin.detach()[1]));
  const Tensor moment = twins.optimizer->state_dict().at("0.exp_avg")[100];
  twins.train();
  EXPECT_TRUE(near(moment, twins.dense_optimizer->state_dict().at("0.exp_avg")[1], 1e-13));
}

TEST(DeferredReaders, IncludeAPointerThatWasTakenEarlier) {
  const DefaultDeviceGuard where(kCPU);
  for (int way = 0; way < 3; ++way) {
    const Twins twins(adamw());
    if (way > 0) twins.train();
    const auto* start = way == 2 ? reinterpret_cast<double*>(twins.table.storage()->data())
                                 : twins.table.data_ptr<double>();
    for (int round = 0; round < 2; ++round) {
      EXPECT_NEAR(start[100 * Twins::kWidth], twins.twin[1][0].item<double>(), 1e-13);
      twins.train();
    }
  }
}

TEST(DeferredReaders, IncludeTheOwnerOfBorrowedMemory) {
  const DefaultDeviceGuard where(kCPU);
  std::vector<double> memory(1200 * Twins::kWidth, 1);
  const Tensor table = from_blob(memory.data(), {1200, Twins::kWidth}, kDouble).requires_grad_();
  optim::SGD optimizer({table}, {.lr = 0.5, .weight_decay = 1});
  embedding(table, tensor({0})).sum().backward();
  optimizer.step();
  EXPECT_EQ(memory.back(), 0.5);
}

TEST(DeferredWriters, ComeAfterTheStepsBeforeThem) {
  const Twins twins(adamw());
  twins.train();
  twins.table.detach() += 1;
  twins.twin.detach() += 1;
  twins.train();
  EXPECT_TRUE(twins.agrees(twins.table));

  twins.train();
  const Tensor old = twins.table.detach();
  twins.table.set_data(ones_like(old));
  const Tensor expected = twins.twin.detach().clone();
  twins.twin.set_data(ones_like(expected));
  twins.train();
  EXPECT_TRUE(twins.agrees(twins.table));
  EXPECT_TRUE(near(old.index_select(0, twins.used), expected, 1e-13));
}

TEST(DeferredWriters, IncludeAnotherOptimizer) {
  Twins twins(adamw());
  const OptimizerMaker other = maker<optim::SGD>(optim::SGDOptions{.lr = 0.1, .momentum = 0.9});
  auto waiting = std::pair(other({twins.table}), other({twins.twin}));
  for (int turn = 0; turn < 4; ++turn) {
    twins.train(2);
    std::swap(twins.optimizer, waiting.first);
    std::swap(twins.dense_optimizer, waiting.second);
  }
  EXPECT_TRUE(twins.agrees(twins.table));
}

TEST(DeferredSteps, OutliveTheirOptimizer) {
  Twins twins(adamw());
  twins.train();
  twins.optimizer.reset();
  EXPECT_TRUE(twins.agrees(twins.table));
  EXPECT_EQ(twins.table.storage().get()->use_count(), 1);
}

TEST(DeferredSteps, ResumeToTheBitsOfARunThatSavedThere) {
  const std::string path = testing::TempDir() + "resumed";
  for (const DType dtype : {kFloat, kBFloat16}) {
    const Twins first(adamw(), dtype);
    const Twins resumed(adamw(), dtype);
    first.train();
    io::Checkpoint().add("table", first.table).add("optimizer", *first.optimizer).save(path);
    resumed.train(3);
    io::Checkpoint().add("table", resumed.table).add("optimizer", *resumed.optimizer).load(path);
    for (const Twins* run : {&first, &resumed}) {
      manual_seed(1);
      run->train();
    }
    EXPECT_TRUE(equal(first.table, resumed.table));
  }
}

TEST(DeferredSteps, OfAHalfTableAreRightOnAverage) {
  for (const DType dtype : {kHalf, kBFloat16}) {
    const Tensor table = ones({1200, Twins::kWidth}, dtype).requires_grad_();
    optim::SGD optimizer({table}, {.lr = 1e-4, .weight_decay = 0.5});
    embedding(table, tensor({0})).sum().backward();
    for (int step = 0; step < 4; ++step) optimizer.step();
    EXPECT_NEAR(table.slice(0, 1).to(kDouble).mean().item<double>(), 1 - 2e-4, 2e-5);
  }
}

TEST(DeferredSteps, LeaveAPaddingRowToDecayLikeAnIdleOne) {
  const Twins twins(adamw());
  for (int step = 0; step < 3; ++step) {
    twins.optimizer->zero_grad();
    embedding(twins.table, twins.used, /*padding_idx=*/100).sum().backward();
    twins.twin.mutable_grad() = (arange(Twins::kUsed) != 1).unsqueeze(1) * ones_like(twins.twin);
    twins.step();
  }
  EXPECT_TRUE(twins.agrees(twins.table));
}

TEST(IdleMoments, BecomeZeroAndNotSubnormal) {
  for (const OptimizerMaker& make : {maker<optim::Adam>(optim::AdamOptions{.betas = {0.55, 0.6}}),
                                     maker<optim::SGD>(optim::SGDOptions{.momentum = 0.6}),
                                     maker<optim::RMSprop>(optim::RMSpropOptions{
                                         .alpha = 0.6, .momentum = 0.6, .centered = true})}) {
    const Twins twins(make, kFloat);
    twins.backward(arange(Twins::kUsed), full({Twins::kUsed, Twins::kWidth}, 1e-15));
    twins.step();
    twins.backward(tensor({0}), zeros({1, Twins::kWidth}));
    for (int step = 0; step < 160; ++step) twins.step();
    for (const auto* optimizer : {&twins.optimizer, &twins.dense_optimizer}) {
      for (const auto& [name, state] : (*optimizer)->state_dict())
        EXPECT_TRUE(state.dim() < 2 || holds((state != 0).sum(), 0)) << name;
    }
  }
}

}  // namespace
}  // namespace lacuna
