#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

constexpr double kMask = -HUGE_VAL;

TEST(Masks, ADivergenceLeavesOutWhatBothSidesRuleOut) {
  const Tensor logits = leaf({0.0, 0.0, kMask});
  const Tensor loss = kl_div(logits.log_softmax(0), tensor({1, 0, 0}, kDouble), {Reduction::kSum});
  loss.backward();
  EXPECT_TRUE(holds(loss, std::log(2), 1e-15));
  EXPECT_TRUE(holds(logits.grad(), {-0.5, 0.5, 0.0}, 1e-15));
}

TEST(Masks, ARowThatIsAllMaskedHasNoWeight) {
  for (const Layout layout : {kStrided, kSparse, kSparseCsr, kSparseCsc}) {
    for (const DType dtype : {kDouble, kFloat, kHalf}) {
      const Tensor x =
          in_layout(tensor({{kMask, kMask}, {1.0, 1.0}}, dtype), layout).requires_grad_();
      EXPECT_TRUE(holds(x.softmax(1), {{0, 0}, {0.5, 0.5}}));
      EXPECT_TRUE(holds(x.log_softmax(1).to_dense().exp(), {{0, 0}, {0.5, 0.5}}, 1e-3));
      x.softmax(1).backward(tensor({{1, 2}, {1, 2}}));
      EXPECT_TRUE(holds(x.grad(), {{0, 0}, {-0.25, 0.25}}));
    }
  }
}

TEST(Masks, AMaskedClassIsAsIfItWereNotThere) {
  const Tensor open = randn({2, 3}, kDouble).requires_grad_();
  const Tensor temperature = leaf(2);
  const Tensor masked = cat({open, full({2, 1}, kMask, kDouble)}, 1);
  const auto loss = [&](const Tensor& logits) {
    return cross_entropy(logits / temperature, tensor({0, 2}), {.label_smoothing = 0.1}) +
           (logits * temperature).logsumexp(1).sum() + logits.softmax(1).square().sum();
  };
  EXPECT_TRUE(near(loss(masked), loss(open)));
  for (const bool create_graph : {false, true}) {
    const auto gradients = [&](const Tensor& logits) {
      return autograd::grad({loss(logits)}, {open, temperature}, {}, true, create_graph);
    };
    EXPECT_TRUE(near(gradients(masked)[0], gradients(open)[0]));
    EXPECT_TRUE(near(gradients(masked)[1], gradients(open)[1]));
  }
  const auto curvature = [&](const Tensor& logits) {
    return autograd::grad({autograd::grad({loss(logits)}, {temperature}, {}, true, true)[0]},
                          {temperature}, {}, true)[0];
  };
  EXPECT_TRUE(near(curvature(masked), curvature(open)));
}

TEST(Masks, SurviveDropoutAndCertainLogits) {
  EXPECT_TRUE((dropout(full(20, kMask)) == kMask).all().item<bool>());
  EXPECT_TRUE(
      holds(binary_cross_entropy_with_logits(tensor({kMask, -kMask}), tensor({0.0, 1.0})), 0));
}

TEST(Masks, AGradientOfZeroStaysZeroWhereASlopeIsInfinite) {
  const std::vector<std::pair<double, Tensor (*)(const Tensor&)>> poles = {
      {0, [](const Tensor& x) { return x.sqrt(); }},
      {0, [](const Tensor& x) { return x.rsqrt(); }},
      {0, [](const Tensor& x) { return x.log(); }},
      {0, [](const Tensor& x) { return x.pow(0.3); }},
      {0, [](const Tensor& x) { return 1 / x; }},
      {0, [](const Tensor& x) { return (x + 1) / x; }},
      {-1, [](const Tensor& x) { return x.log1p(); }},
      {1, [](const Tensor& x) { return x.asin(); }},
      {1, [](const Tensor& x) { return x.acos(); }},
      {1, [](const Tensor& x) { return x.acosh(); }},
      {1, [](const Tensor& x) { return x.atanh(); }},
      {1e4, [](const Tensor& x) { return x.exp(); }},
      {1e4, [](const Tensor& x) { return x.expm1(); }},
      {1e4, [](const Tensor& x) { return pow(2, x); }}};
  for (int number = 0; const auto& [place, f] : poles) {
    for (const bool create_graph : {false, true}) {
      const Tensor x = full(1, place, requires_grad());
      const Tensor slope = autograd::grad({f(x)}, {x}, {zeros(1)}, true, create_graph)[0];
      EXPECT_EQ(slope.item<double>(), 0) << "function " << number;
    }
    ++number;
  }
}

TEST(Masks, AnElementThatOverflowedTakesTheWholeGradient) {
  const Tensor x = leaf({{1, INFINITY}, {3, 4}});
  EXPECT_TRUE(holds(autograd::grad({x.norm(2, 1).sum()}, {x})[0], {{0, 1}, {0.6, 0.8}}, 1e-6));
  EXPECT_TRUE(holds(autograd::grad({x.norm(3)}, {x})[0], {{0, 1}, {0, 0}}));
  EXPECT_TRUE(
      holds(autograd::grad({x.logsumexp(1).sum()}, {x})[0], {{0, 1}, {0.268941, 0.731059}}, 1e-5));
}

}  // namespace
}  // namespace lacuna
