#include <array>
#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

constexpr std::array kLayouts = {kStrided, kSparse, kSparseCsr, kSparseCsc};

void step_with(optim::Optimizer& optimizer, const Tensor& grad) {
  const Tensor& parameter = optimizer.parameters()[0];
  parameter.mutable_grad() = grad.to(parameter.dtype());
  optimizer.step();
}

TEST(OptimizerState, FollowsEachEntryToAnotherPattern) {
  const Tensor p = leaf({1, 1, 0}, kSparse);
  optim::SGD optimizer({p}, {.lr = 1, .momentum = 0.9});
  step_with(optimizer, tensor({10, 1, 0}));
  p.set_data(zeros_like(leaf({0, 1, 1}, kSparse)));
  step_with(optimizer, zeros(3));
  EXPECT_TRUE(holds(p, {0.0, -0.9, 0.0}));
}

TEST(OptimizerState, FollowsToAnyLayoutAndToMoreRows) {
  for (const Layout from : kLayouts) {
    for (const Layout to : kLayouts) {
      const Tensor p = leaf({{1, 1}, {1, 0}}, from);
      optim::Adagrad optimizer({p}, {.lr = 1, .initial_accumulator_value = 9});
      step_with(optimizer, tensor({{1, 2}, {3, 0}}));
      p.set_data(in_layout(tensor({{0, 1}, {1, 1}, {1, 0}}, kDouble), to));
      step_with(optimizer, zeros({3, 2}));

      const Tensor sums = optimizer.state_dict().at("0.sum");
      const Tensor expected = tensor({{10, 13}, {18, 9}, {9, 9}}, kDouble);
      EXPECT_TRUE(near(sums, p.is_sparse() ? expected.sparse_mask(p).values() : expected, 0))
          << from << to;
    }
  }
}

TEST(OptimizerState, RefusesToGuessWhichRowsAreLeft) {
  const Tensor p = leaf({1, 2, 3});
  optim::Adam optimizer({p});
  step_with(optimizer, ones(3));
  p.set_data(ones(2, kDouble));
  EXPECT_ERROR(step_with(optimizer, ones(2)), "changed from shape [3] to [2]");
}

TEST(OptimizerState, IsLoadedForItsOwnEntriesWhateverTheOrderAndLayout) {
  const auto train = [](optim::Optimizer& optimizer) {
    step_with(optimizer, tensor({{1, 2}, {3, 4}}));
  };
  const Tensor saved = leaf({{1, 1}, {1, 0}}, kSparseCsr);
  optim::SGD first({saved}, {.lr = 1, .momentum = 0.5});
  train(first);

  for (const Layout layout : kSparseLayouts) {
    const Tensor p = leaf({{1, 0}, {1, 1}}, layout);
    optim::SGD second({p}, {.lr = 1, .momentum = 0.5});
    second.load_state_dict(first.state_dict());
    io::Checkpoint().add("p", p).load_state_dict({{"p", saved.detach()}});
    train(second);
    EXPECT_TRUE(holds(p, {{-1.5, -4.0}, {-6.5, 0.0}})) << layout;
  }
}

TEST(OptimizerState, ForgetsWhatItsOptionsNoLongerUpdate) {
  const Tensor p = leaf({0});
  const Tensor grad = full(1, 0.5);
  optim::RMSprop centred({p}, {.momentum = 0.1, .centered = true});
  for (int step = 0; step < 100; ++step) step_with(centred, grad);
  optim::RMSprop plain({p}, {.momentum = 0.1});
  plain.load_state_dict(centred.state_dict());
  for (int step = 0; step < 1000; ++step) step_with(plain, grad * (step < 900 ? 0.01 : 1));
  for (int step = 0; step < 1000; ++step) step_with(plain, grad);
  const auto before = p.item<double>();
  step_with(plain, grad);
  EXPECT_NEAR(p.item<double>() - before, -0.0111, 1e-4);
  EXPECT_GT(before, -100);

  const Tensor q = leaf({0});
  optim::SGD optimizer({q}, {.lr = 1, .momentum = 0.5, .dampening = 0.5});
  for (const double momentum : {0.5, 0.0, 0.5}) {
    optimizer.options().momentum = momentum;
    step_with(optimizer, ones(1));
  }
  EXPECT_TRUE(holds(q, {-3}));
}

TEST(Fields, OfALayerAreWhatIsTrainedAndSaved) {
  nn::Linear made(2, 3, {.bias = false});
  const nn::Embedding words(3, 2);
  made.weight = words.weight;
  const nn::Linear layer = std::move(made);
  EXPECT_TRUE(layer.parameters().at(0).is_same(words.weight));
  EXPECT_TRUE(equal(layer.state_dict().at("weight"), words.weight));

  const Tensor own = nn::Linear(2, 3).weight;
  nn::Linear masked(2, 3);
  const Tensor raw = masked.weight;
  masked.weight = raw * (own > 0);
  masked.bias = Tensor();
  ASSERT_EQ(masked.parameters().size(), 1);
  EXPECT_TRUE(masked.parameters()[0].is_same(raw));
}

TEST(RunningStatistics, ReachTheirValuesInAHalfModel) {
  const nn::Sequential model(nn::BatchNorm1d(1, {.momentum = 0.01}));
  model.to(kBFloat16);
  const Tensor batch = tensor({{2.0}, {4.0}}, kBFloat16);
  for (int step = 0; step < 1000; ++step) ASSERT_EQ(model(batch).dtype(), kBFloat16);
  EXPECT_TRUE(holds(model.buffers()[0], {3}, 1e-3));
  EXPECT_TRUE(holds(model.buffers()[1], {2}, 1e-3));
  EXPECT_EQ(model.parameters()[0].dtype(), kBFloat16);
}

TEST(Hooks, StayWhenAParameterGetsOtherData) {
  const nn::Linear layer(1, 1);
  const unsigned id = layer.weight.register_hook([](const Tensor& grad) { return 10 * grad; });
  layer.to(kDouble);
  layer(ones(1, kDouble)).backward();
  EXPECT_TRUE(holds(layer.weight.grad(), {{10}}));

  layer.weight.set_data(ones({1, 1}, kDouble).to_sparse());
  layer.weight.remove_hook(id);
  layer(ones(1, kDouble)).backward();
  EXPECT_TRUE(holds(layer.weight.grad(), {{1}}));
}

TEST(Gradients, OfDataThatHasBeenReplacedAreAnError) {
  const nn::Linear layer(1, 1);
  const Tensor loss = layer(ones(1));
  layer.to(kDouble);
  EXPECT_ERROR(loss.backward(), "other data since this graph was recorded");
}

TEST(Loading, GivesAModuleOnMetaACopyOfTheWeights) {
  const nn::Linear source(2, 3);
  const DefaultDeviceGuard nowhere(kMeta);
  nn::Linear layer(2, 3);
  layer.load_state_dict(source.state_dict());
  ASSERT_EQ(layer.weight.device(), source.weight.device());
  EXPECT_TRUE(layer.weight.requires_grad() && equal(layer.weight, source.weight));
  EXPECT_NE(layer.weight.data_ptr(), source.weight.data_ptr());
}

TEST(Loading, RefusesANumberThatDoesNotFit) {
  const Tensor x = zeros(2, kHalf);
  const Tensor count = zeros({}, kByte);
  io::Checkpoint run;
  run.add("x", x).add("count", count);
  EXPECT_ERROR(run.load_state_dict({{"x", tensor({-HUGE_VAL, 1e5})}, {"count", tensor(1)}}),
               "x holds 100000, which does not fit in Half");
  EXPECT_ERROR(run.load_state_dict({{"x", ones(2)}, {"count", tensor(256)}}),
               "does not fit in Byte");
  EXPECT_TRUE(holds(x, {0, 0}));
}

TEST(Loading, NeedsATiedWeightUnderOneNameAndAlikeUnderBoth) {
  nn::Module model;
  const Tensor weight = model.register_parameter("input", zeros(2));
  model.register_parameter("output", weight);
  model.load_state_dict({{"output", tensor({1.0, 2.0})}});
  EXPECT_TRUE(holds(model.state_dict().at("input"), {1, 2}));
  EXPECT_ERROR(model.load_state_dict({{"input", ones(2)}, {"output", zeros(2)}}),
               "output differs from input");
}

TEST(Loading, ConvertsBetweenDenseAndSparse) {
  const auto loaded = [](const Tensor& place, const Tensor& entry) {
    io::Checkpoint().add("x", place).load_state_dict({{"x", entry}});
    EXPECT_TRUE(equal(place, entry));
    return place;
  };
  const Tensor diagonal = tensor({{5.0, 0.0}, {0.0, 6.0}});
  EXPECT_FALSE(loaded(ones({2, 2}), diagonal.to_sparse_csc()).is_sparse());
  EXPECT_EQ(loaded(leaf({{1, 1}, {0, 1}}, kSparseCsc), diagonal).nnz(), 3);
  EXPECT_EQ(loaded(leaf({{0, 1}, {0, 0}}, kSparseCsr), diagonal).nnz(), 2);
}

}  // namespace
}  // namespace lacuna
