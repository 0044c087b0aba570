#include <algorithm>
#include <array>
#include <cmath>

#include "lacuna/tensor/kernels/philox.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Philox, GivesThePublishedBlockForZeros) {
  const Philox::Block block = Philox{}.block(0);
  EXPECT_EQ(std::to_array(block.words),
            (std::array<uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Random, IsThePhiloxStreamOfItsSeed) {
  manual_seed(7);
  const Numbers first = numbers(rand(50'001));
  const Numbers second = numbers(rand(3, kDouble));
  const Philox stream = {7, 0};
  for (int64_t i = 0; i < std::ssize(first); ++i) {
    ASSERT_EQ(first[i], Philox::uniform<float>(stream.block(i / 4), i % 4)) << i;
  }
  EXPECT_EQ(second[0], Philox::uniform<double>(stream.block(12'501), 0));
}

TEST(Random, DistributionsHaveTheirRangesAndMoments) {
  constexpr int64_t kCount = 100'000;
  for (const DType dtype : {kDouble, kFloat, kHalf, kBFloat16}) {
    const Tensor uniform = rand(kCount, dtype).to(kDouble);
    EXPECT_GE(uniform.min().item<double>(), 0);
    EXPECT_LT(uniform.max().item<double>(), 1);
    EXPECT_TRUE(holds(uniform.mean(), 0.5, 0.005));
    const Tensor normal = randn(kCount, dtype).to(kDouble);
    EXPECT_TRUE(
        holds(stack({normal.mean(), normal.pow(2).mean(), normal.pow(4).mean()}), {0, 1, 3}, 0.03));
  }
  const Tensor dice = randint(1, 7, kCount);
  EXPECT_TRUE(holds(stack({dice.min(), dice.max()}), {1, 6}));
  EXPECT_TRUE(holds(empty(kCount).uniform_(2, 4).mean(), 3, 0.005));
  EXPECT_TRUE(holds(empty(kCount).normal_(5, 2).square().mean(), 29, 0.01));
}

TEST(Random, PermutationHasEachNumberOnce) {
  Numbers shuffled = numbers(randperm(40'000));
  EXPECT_FALSE(std::ranges::is_sorted(shuffled));
  std::ranges::sort(shuffled);
  EXPECT_EQ(shuffled, numbers(arange(40'000)));
}

TEST(Random, DropoutKeepsTheMeanAndThePattern) {
  const Tensor dropped = dropout(ones(100'000), 0.75);
  EXPECT_TRUE(holds(dropped.max(), 4));
  EXPECT_TRUE(holds(dropped.mean(), 1, 0.02));
  EXPECT_TRUE(holds(dropout(ones(2), 1), {0, 0}));
  EXPECT_TRUE(holds(dropout(ones(2), 0.9, /*train=*/false), {1, 1}));
  EXPECT_EQ(dropout(eye(9).to_sparse()).nnz(), 9);
  EXPECT_ERROR(dropout(ones(2), 1.5), "[0, 1]");
}

}  // namespace
}  // namespace lacuna
