#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Relative to each expected number, however small.
testing::AssertionResult is_close(const Tensor& actual, const TensorData& expected,
                                  double tolerance) {
  const Tensor truth = tensor(expected, kDouble);
  return near(actual.to(kDouble) / truth, ones_like(truth), tolerance / 2);
}

TEST(Cancellation, TheLogisticLossIsAsExactForEitherClass) {
  for (const auto& [dtype, logit] :
       {std::pair{kBFloat16, 7.0}, {kHalf, 7.0}, {kFloat, 17.0}, {kDouble, 50.0}}) {
    const Tensor logits = tensor({logit, -logit}, dtype).requires_grad_();
    const Tensor terms =
        binary_cross_entropy_with_logits(logits, tensor({1, 0}, dtype), {Reduction::kNone});
    terms.sum().backward();
    const double slope = 1 / (1 + std::exp(logit));
    EXPECT_TRUE(is_close(terms, {slope, slope}, 0.01)) << dtype;
    EXPECT_TRUE(is_close(logits.grad(), {-slope, slope}, 0.01)) << dtype;
  }
}

TEST(Cancellation, SaturatedHalfTypesKeepTheirSlopes) {
  const auto slope = [](double at, Tensor (*f)(const Tensor&)) {
    const Tensor x = tensor({at, 0.0}, kBFloat16).requires_grad_();
    return autograd::grad({f(x)[0]}, {x})[0][0];
  };
  EXPECT_TRUE(is_close(slope(7, sigmoid), 9.102e-4, 0.01));
  EXPECT_TRUE(is_close(slope(4, tanh), 1.341e-3, 0.01));
  EXPECT_TRUE(is_close(slope(-8, expm1), 3.355e-4, 0.01));
  EXPECT_TRUE(is_close(slope(7, [](const Tensor& x) { return x.softmax(0); }), 9.102e-4, 0.01));
}

TEST(Cancellation, AnOffsetCostsAVarianceNothing) {
  EXPECT_TRUE(holds(full(100, 1.7e9).std(), 0));
  EXPECT_TRUE(holds(layer_norm(full({1, 3}, 1.7e9), 3), {{0, 0, 0}}));

  const Tensor x = (randint(8, {5, 77}) + 16'000'000).to(kFloat).requires_grad_();
  const Tensor exact = x.detach().to(kDouble).requires_grad_();
  const Tensor weights = randn({5, 77});
  const auto statistics = [&](const Tensor& v) {
    return cat({v.var(1), v.std(0), v.logsumexp(1) * 1e-7, (layer_norm(v, 77) * weights).flatten(),
                (batch_norm(v, {}, {}, {}, {}, true) * weights).flatten()});
  };
  EXPECT_TRUE(near(statistics(x), statistics(exact), 1e-4));
  EXPECT_TRUE(near(autograd::grad({statistics(x).sum()}, {x})[0],
                   autograd::grad({statistics(exact).sum()}, {exact})[0], 1e-3));
  EXPECT_TRUE(near(autograd::grad({x.logsumexp(1).sum()}, {x})[0], exact.softmax(1), 1e-6));
}

TEST(Range, NormsAndDeviationsReachBothEnds) {
  for (const auto& [dtype, unit] :
       {std::pair{kFloat, 1e19}, {kFloat, 1e-24}, {kDouble, 1e200}, {kDouble, 1e-200}}) {
    SCOPED_TRACE(unit);
    const Tensor x = tensor({3 * unit, 4 * unit}, dtype).requires_grad_();
    for (const Tensor& y : {x.norm(), x.to_sparse().norm()}) {
      EXPECT_TRUE(is_close(y, 5 * unit, 1e-6));
      EXPECT_TRUE(holds(autograd::grad({y}, {x})[0], {0.6, 0.8}, 1e-6));
    }
    EXPECT_TRUE(is_close(x.norm(3), std::cbrt(91) * unit, 1e-6));
    EXPECT_TRUE(is_close(x.norm(-2), 2.4 * unit, 1e-6));
    EXPECT_TRUE(is_close((10 * x).std(false), 5 * unit, 1e-6));
    EXPECT_TRUE(holds(autograd::grad({x.std(false)}, {x})[0], {-0.5, 0.5}, 1e-6));
    EXPECT_TRUE(holds(layer_norm(10 * x, 2, {}, {}, unit > 1 ? 1e-5 : 0), {-1, 1}, 1e-6));
  }
  EXPECT_TRUE(
      holds(tensor({{3e19, 4e19}, {0.0, 0.0}, {3.0, 4.0}}).norm(2, 1) / tensor({1e19, 1.0, 1.0}),
            {5, 0, 5}, 1e-6));
}

TEST(HalfTypes, AGradientIsRoundedOnceHoweverOftenItsLeafIsUsed) {
  const auto gradient_of_uses = [](Tensor (*use)(const Tensor&, int)) {
    const Tensor x = ones({2, 1}, dtype(kBFloat16).requires_grad(true));
    Tensor total = zeros({});
    for (int i = 0; i < 5000; ++i) total = total + use(x, i).sum().to(kFloat);
    total.backward();
    return x.grad();
  };
  EXPECT_TRUE(holds(gradient_of_uses([](const Tensor& x, int) { return x; }), {{4992}, {4992}}));
  EXPECT_TRUE(holds(gradient_of_uses([](const Tensor& x, int) { return x[1]; }), {{0}, {4992}}));
  EXPECT_TRUE(holds(gradient_of_uses([](const Tensor& x, int i) {
                      return i % 2 ? x : embedding(x, tensor({0}));
                    }),
                    {{4992}, {2496}}));
}

TEST(HalfTypes, ManyPassesAddUpUntilTheGradientIsWrittenTo) {
  for (const bool looks_up : {false, true}) {
    const Tensor x = ones({2, 1}, dtype(kBFloat16).requires_grad(true));
    const auto pass = [&] { (looks_up ? embedding(x, tensor({0, 1})) : x).sum().backward(); };
    for (int i = 0; i < 1001; ++i) {
      pass();
      ASSERT_TRUE(x.grad().defined());
    }
    EXPECT_TRUE(holds(x.grad(), {{1000}, {1000}}));
    x.grad()[0].zero_();
    pass();
    EXPECT_TRUE(holds(x.grad(), {{1}, {1000}}));
  }
}

TEST(HalfTypes, LossesKeepTinySettingsAndLongMeans) {
  const Tensor x = tensor({1.0, -2.0}, dtype(kHalf).requires_grad(true));
  smooth_l1_loss(x, zeros(2, kHalf), {.delta = 1e-5}).backward();
  EXPECT_TRUE(holds(x.grad(), {0.5, -0.5}));

  const Tensor far = full(100'000, 100, dtype(kHalf).requires_grad(true));
  mse_loss(far, zeros_like(far)).backward(tensor(1e-3, kHalf));
  EXPECT_TRUE(is_close(far.grad()[0], 2e-6, 0.02));
}

TEST(HalfTypes, ABiasIsAddedBeforeRounding) {
  const Tensor x = tensor({{256, 1}, {256, 3}}, kBFloat16);
  EXPECT_TRUE(
      holds(linear(x, ones({2, 2}, kBFloat16), full(2, -256, kBFloat16)), {{1, 1}, {3, 3}}));
}

}  // namespace
}  // namespace lacuna
