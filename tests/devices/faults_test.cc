// A bad index on a device is reported at the next wait, and does no harm before that.

#include <memory>
#include <vector>

#include <gtest/gtest.h>

#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"
#include "tests/support/optimizers.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

// A table, whose update is fused with the sum of its gradient, and a dense weight.
struct Model {
  Model(const OptimizerMaker& make, Device of_table, Device of_weight)
      : table(arange(24, kFloat).view({6, 4}).to(of_table).requires_grad_()),
        weight(ones(4, of_weight).requires_grad_()),
        optimizer(make({table, weight})) {}

  Tensor loss(const TensorData& ids) const {
    return (embedding(table, tensor(ids, table.device())).to(weight.device()) * weight)
        .square()
        .mean();
  }

  void step(const TensorData& ids) const {
    optimizer->zero_grad();
    loss(ids).backward();
    optimizer->step();
  }

  Tensor table;
  Tensor weight;
  std::unique_ptr<optim::Optimizer> optimizer;
};

void expect_equal(const Model& actual, const Model& expected) {
  EXPECT_TRUE(near(actual.table, expected.table, 0));
  EXPECT_TRUE(near(actual.weight, expected.weight, 0));
  const StateDict state = actual.optimizer->state_dict();
  EXPECT_EQ(state.size(), expected.optimizer->state_dict().size());
  for (const auto& [name, value] : expected.optimizer->state_dict())
    EXPECT_TRUE(near(state.at(name), value, 0)) << name;
}

TEST_F(OnCuda, ABadIndexIsReportedOnceAtTheNextRead) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor table = ones({6, 4});
  const Tensor rows = embedding(table, tensor({1, 1'000'000'000, 2}));
  EXPECT_THROW(table.sum().item<float>(), Error);
  EXPECT_TRUE(holds(table.sum(), 24));
  EXPECT_ERROR(embedding(table, tensor({1, -7})),
               "embedding: the ids must be in [0, 6), but the one at position 1 is -7");
}

TEST_F(OnCuda, TheFirstOfSeveralBadIndicesIsReported) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor table = ones({6, 4});
  cross_entropy(table, full(6, 41, kLong));
  EXPECT_ERROR(embedding(table, tensor({9})), "is 41");
}

TEST_F(OnCuda, BadOffsetsStayWithinTheIds) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor table = ones({6, 4}).requires_grad_();
  const Tensor ids = zeros(1000, kLong);
  const auto train = [&](const Tensor& offsets) {
    embedding_bag(table, ids, offsets).sum().backward();
  };
  EXPECT_ERROR(train(tensor({0, 900, 5})), "must not decrease");
  EXPECT_ERROR(train(arange(600) * 1'000'000), "must be in [0, 1001)");
  EXPECT_TRUE(
      holds(embedding_bag(table, ids, tensor({0, 1}), {.mode = Reduce::kSum}).sum(1), {4, 3996}));
}

TEST_F(OnCuda, StepsAfterABadIndexChangeNoParameterAndNoState) {
  for (const OptimizerMaker& make :
       {maker<optim::SGD>(optim::SGDOptions{.lr = 0.01, .momentum = 0.9, .dampening = 0.5}),
        maker<optim::Adagrad>(optim::AdagradOptions{.lr = 0.1, .row_wise = true}),
        maker<optim::AdamW>(optim::AdamWOptions{.lr = 0.1})}) {
    for (const int good_steps : {0, 2}) {
      for (const Device of_weight : {gpu(0), gpu(1)}) {
        const Model hit(make, gpu(0), of_weight);
        const Model spared(make, gpu(0), of_weight);
        for (int i = 0; i < good_steps; ++i) {
          hit.step({1, 4});
          spared.step({1, 4});
        }
        hit.step({2, 6});
        EXPECT_ERROR(hit.step({3, 3}), "is 6");
        expect_equal(hit, spared);
        hit.step({0, 4});
        spared.step({0, 4});
        expect_equal(hit, spared);
      }
    }
  }
}

TEST_F(OnCuda, AnUpdateByHandAfterABadIndexChangesNothing) {
  const DefaultDeviceGuard where(gpu(0));
  const Tensor logits = zeros({1, 2}).requires_grad_();
  cross_entropy(logits, tensor({2})).backward();
  const NoGradGuard no_grad;
  EXPECT_ERROR(logits.sub_(logits.grad()), "is 2");
  EXPECT_TRUE(holds(logits, {{0, 0}}));
}

TEST_F(OnCuda, WhatABadIndexSpoiledCannotBeUsedAfterItsError) {
  const Model model(maker<optim::SGD>(optim::SGDOptions{.lr = 0.1}), gpu(0), gpu(0));
  const Tensor loss = model.loss({6});
  EXPECT_THROW(loss.item<float>(), Error);
  EXPECT_ERROR(loss.backward(), "compute the loss again");

  EXPECT_ERROR(model.loss({6}).backward(), "is 6");
  model.loss({1}).backward();
  EXPECT_ERROR(model.optimizer->step(), "call zero_grad first");
  EXPECT_TRUE(holds(model.weight, {1, 1, 1, 1}));
}

TEST_F(OnCuda, StepsAfterABadIndexAreNotDeferredEither) {
  const DefaultDeviceGuard where(gpu(0));
  const Twins twins(adamw());
  twins.train();
  const Tensor bad = tensor({100, -1});
  twins.optimizer->zero_grad();
  embedding(twins.table, bad).sum().backward();
  for (int step = 0; step < 3; ++step) twins.optimizer->step();
  EXPECT_THROW(cuda::synchronize(), Error);
  EXPECT_TRUE(near(embedding(twins.table, twins.used), twins.twin, 1e-13));
  twins.train();
  EXPECT_TRUE(twins.agrees(twins.table));
}

}  // namespace
}  // namespace lacuna
