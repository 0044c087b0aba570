#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(InPlace, WritesToMemoryWhenNothingIsRecorded) {
  const Tensor x = leaf({2, 4});
  const Tensor alias = x.detach();
  {
    const NoGradGuard no_grad;
    x.add_(ones(2), 2).sub_(1).mul_(tensor({2, 3})).div_(3);
  }
  EXPECT_TRUE(holds(alias, {2, 5}));
  EXPECT_TRUE(x.is_leaf());
}

TEST(InPlace, RebindsARecordedResult) {
  const Tensor x = leaf({2, 3});
  const Tensor total = zeros(2, kDouble);
  total += x;
  total *= x;
  total -= x.exp().log();
  total.sum().backward();
  EXPECT_TRUE(holds(total, {2, 6}, 1e-15));
  EXPECT_TRUE(holds(x.grad(), {3, 5}, 1e-15));
}

TEST(InPlace, RefusesWhereTheChangeWouldHaveToBeSeenElsewhere) {
  const Tensor x = leaf({1, 2});
  EXPECT_ERROR(x += 1, "a leaf that requires a gradient");
  EXPECT_ERROR((x * 2)[0] += 1, "a view");
  const Tensor y = x * 2;
  const std::vector<Tensor> other_handles = {y};
  EXPECT_ERROR(y += 1, "other handles");
  const Tensor memory = zeros_like(x);
  EXPECT_ERROR(from_blob(memory.data_ptr(), 2, memory.options()) += x, "from_blob");
}

TEST(InPlace, NeverChangesShapeDTypeOrLayout) {
  EXPECT_ERROR(ones(2) += ones({2, 2}), "does not broadcast");
  EXPECT_ERROR(ones(2, kLong) *= 0.5, "cannot be written to a Long tensor");
  EXPECT_ERROR(eye(2).to_sparse() += ones({2, 2}), "would fill");
  EXPECT_ERROR(ones(1).expand(3) += 1, "one place in memory");
  EXPECT_EQ((ones(2) += ones(2, kDouble)).dtype(), kFloat);
}

TEST(InPlace, ReadsAnOverlappingSourceAsItWas) {
  const Tensor x = arange(100.0);
  x.slice(0, 1) += x.slice(0, 0, -1);
  EXPECT_TRUE(near(x, maximum(arange(100) * 2 - 1, 0)));
  const Tensor square = tensor({{1, 2}, {3, 4}});
  EXPECT_TRUE(holds(square.copy_(square.t()), {{1, 3}, {2, 4}}));
}

TEST(InPlace, TakesSparseOperandsOnEitherSide) {
  for (const Layout layout : kSparseLayouts) {
    const Tensor upper = in_layout(tensor({{0.0, 2.0}, {0.0, 0.0}}), layout);
    EXPECT_TRUE(holds(ones({2, 2}).sub_(upper, 3), {{1, -5}, {1, 1}}));
    const Tensor a = in_layout(eye(2), layout);
    a *= 3;
    a += upper;
    EXPECT_EQ(a.layout(), layout);
    EXPECT_TRUE(holds(a, {{3, 2}, {0, 3}}));
    EXPECT_EQ(a.zero_().nnz(), 3);
  }
}

}  // namespace
}  // namespace lacuna
