#include <cmath>
#include <functional>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using namespace autograd;

class Checkpoint : public testing::Test {
 protected:
  Tensor block(const Tensor& x) {
    ++runs;
    return matmul(graph, dropout(linear(x, weight, bias).tanh())).sin().mul_(x);
  }

  Tensor checkpointed(const Tensor& x) {
    return checkpoint([this](const variable_list& v) { return block(v[0]); }, {x});
  }

  int runs = 0;
  const Tensor input = randn({4, 3}, kDouble).requires_grad_();
  const Tensor graph = skewed_matrix(4, 4, 12).requires_grad_();
  const Tensor weight = randn({3, 3}, kDouble).requires_grad_();
  const Tensor bias = randn(3, kDouble).requires_grad_();
};

TEST_F(Checkpoint, GivesThePlainGradientsAndLeavesTheRandomStreamAlone) {
  const auto outcome = [&](const std::function<Tensor(const Tensor&)>& layer) {
    manual_seed(1);
    variable_list all = grad({layer(layer(input)).sum()}, {input, graph, weight, bias});
    all.push_back(rand(3));
    return all;
  };
  const variable_list plain = outcome([&](const Tensor& x) { return block(x); });
  runs = 0;
  const variable_list lean = outcome([&](const Tensor& x) { return checkpointed(x); });
  EXPECT_EQ(runs, 4);
  for (size_t i = 0; i < plain.size(); ++i) EXPECT_TRUE(equal(lean[i], plain[i])) << i;
}

TEST_F(Checkpoint, NestsAndDifferentiatesToSecondOrder) {
  const auto nested = [&](const variable_list& v) {
    manual_seed(1);
    return checkpoint([this](const variable_list& u) { return checkpointed(block(u[0])); }, {v[0]});
  };
  EXPECT_THAT(nested, PassesGradgradcheck({input, weight}));
}

TEST_F(Checkpoint, KeepsNoIntermediateValue) {
  Ref<Storage> hidden;
  const Tensor y = checkpoint(
      [&](const variable_list& v) {
        const Tensor h = v[0].exp();
        hidden = h.storage();
        return h.sin();
      },
      {input});
  EXPECT_EQ(hidden->use_count(), 1);
  y.sum().backward();
  EXPECT_ERROR(y.sum().backward(), "retain_graph");
}

TEST_F(Checkpoint, NoticesAnyTensorThatChangedAndUpdatesNoLeaf) {
  for (const Tensor& changed : {input, weight, bias}) {
    const Tensor loss = checkpointed(input).sum() + weight.sum();
    changed.detach().add_(0.1);
    EXPECT_ERROR(loss.backward(), "checkpoint: ");
    EXPECT_FALSE(weight.grad().defined());
  }
}

TEST_F(Checkpoint, MovesRunningStatisticsOnce) {
  const Tensor mean = zeros(3, kDouble);
  checkpoint([&](const variable_list& v) { return batch_norm(v[0], {}, {}, mean, {}, true); },
             {input})
      .sum()
      .backward();
  EXPECT_TRUE(near(mean, input.mean(0) / 10));
}

TEST_F(Checkpoint, NoticesAChangeThatItsResultHides) {
  const Tensor x = leaf({1, 2, 3});
  const Tensor mask = tensor({0.0, 0.0, -HUGE_VAL}, kDouble);
  const Tensor y =
      checkpoint([&](const variable_list& v) { return (v[0] + mask).log_softmax(0); }, {x});
  mask[0] = 5;
  EXPECT_ERROR(y[0].backward(), "checkpoint: ");

  // The two shifts give the same sum of squares, and other gradients.
  Tensor shift = tensor({1, 0, 0}, kDouble);
  const Tensor total =
      checkpoint([&](const variable_list& v) { return (v[0] + shift).square().sum(); }, {x});
  shift = tensor({-3, 0, 0}, kDouble);
  EXPECT_ERROR(total.backward(), "checkpoint: ");
}

TEST_F(Checkpoint, TakesLeavesThatItsFunctionMakes) {
  const auto scaled = [](const variable_list& v) {
    return v[0] * (v[0].detach() * 2).requires_grad_();
  };
  checkpoint(scaled, {input}).sum().backward();
  EXPECT_TRUE(near(input.grad(), 2 * input));
}

TEST_F(Checkpoint, DoesNotKeepALeafAliveThroughItsRecordedGradient) {
  Ref<Storage> memory;
  {
    const Tensor x = leaf({1, 2});
    memory = x.storage();
    checkpoint([x](const variable_list& v) { return (x * v[0]).sin(); }, {x})
        .sum()
        .backward({}, true, /*create_graph=*/true);
    EXPECT_TRUE(near(autograd::grad({x.grad().sum()}, {x}, {}, /*retain_graph=*/true)[0],
                     2 * x.square().cos() - 4 * x.square() * x.square().sin()));
  }
  EXPECT_EQ(memory->use_count(), 1);
}

}  // namespace

}  // namespace lacuna
