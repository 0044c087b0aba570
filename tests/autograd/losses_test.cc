#include <cmath>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Losses, HaveTheirValues) {
  const Tensor x = tensor({0.0, 2.0}, kDouble);
  const Tensor target = tensor({1.0, 0.0}, kDouble);
  EXPECT_TRUE(holds(mse_loss(x, target), 2.5));
  EXPECT_TRUE(holds(mse_loss(x, target, {Reduction::kNone}), {1, 4}));
  EXPECT_TRUE(holds(binary_cross_entropy_with_logits(x, target, {Reduction::kSum}),
                    std::log(2) + std::log1p(std::exp(2)), 1e-14));
  const Tensor logits = tensor({{1.0, 3.0}, {1.0, 1.0}, {5.0, 5.0}}, kDouble).log();
  EXPECT_TRUE(holds(cross_entropy(logits, tensor({0, 1, -100})), std::log(8) / 2, 1e-14));
  EXPECT_TRUE(holds(nll_loss(x, tensor(1)), -2));
}

TEST(Losses, StayFiniteAtExtremeLogits) {
  const Tensor logits = tensor({-200.0, 200.0}, requires_grad());
  const Tensor loss = binary_cross_entropy_with_logits(logits, ones(2), {Reduction::kSum});
  loss.backward();
  EXPECT_TRUE(holds(loss, 200));
  EXPECT_TRUE(holds(logits.grad(), {-1, 0}, 1e-30));
  EXPECT_TRUE(holds(cross_entropy(tensor({{0.0, -HUGE_VAL}}), tensor({0})), 0));
}

TEST(Losses, RefuseTargetsThatDoNotFit) {
  EXPECT_ERROR(mse_loss(ones({2, 1}), ones(2)), "the input has shape [2, 1], but the target [2]");
  EXPECT_ERROR(cross_entropy(ones({1, 2}), tensor({2})),
               "cross_entropy: the labels must be in [0, 2)");
  EXPECT_ERROR(cross_entropy(ones({1, 2}), tensor({0, 1})), "need labels of shape [1]");
}

}  // namespace
}  // namespace lacuna
