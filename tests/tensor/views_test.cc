#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Views, ShareMemory) {
  const Tensor x = zeros({2, 3});
  x.t()[2][0] = 1;
  x.narrow(1, 0, 2).select(0, -1).fill_(2);
  x.view(-1).slice(0, 1, std::nullopt, 4).add_(5);
  EXPECT_TRUE(holds(x, {{0, 5, 1}, {2, 2, 5}}));
}

TEST(Views, ReshapeCopiesOnlyWhenItMust) {
  const Tensor x = arange(24).reshape({2, 3, 4});
  EXPECT_EQ(x.narrow(2, 0, 2).view({6, 2}).strides(), IntArrayRef({4, 1}));
  EXPECT_ERROR(x.transpose(0, 1).view({6, 4}), "reshape() copies");
  EXPECT_TRUE(holds(x.permute({2, 0, 1}).reshape({4, -1})[1], {1, 5, 9, 13, 17, 21}));
  EXPECT_EQ(x.unsqueeze(-1).squeeze().flatten(1).sizes(), IntArrayRef({2, 12}));
  EXPECT_TRUE(holds(tensor({{1}, {2}}).expand({-1, 2}), {{1, 1}, {2, 2}}));
}

TEST(Views, RefuseWhatIsOutOfRange) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(x.reshape({4, -1}), "cannot hold the 6 elements");
  EXPECT_ERROR(x.narrow(1, 2, 2), "do not fit");
  EXPECT_ERROR(x[2], "index 2 is out of range");
  EXPECT_ERROR(x.permute({0, 0}), "name one twice");
  EXPECT_ERROR(x.expand({3, 3}), "does not broadcast");
  EXPECT_EQ(x.slice(1, 5, 9).sizes(), IntArrayRef({2, 0}));
}

TEST(Indexing, HasItsValues) {
  const Tensor x = tensor({{1, 2, 3}, {4, 5, 6}});
  EXPECT_TRUE(holds(x.index_select(1, tensor({2, 2, 0})), {{3, 3, 1}, {6, 6, 4}}));
  EXPECT_TRUE(holds(x.gather(1, tensor({{2}, {0}})), {{3}, {4}}));
  EXPECT_TRUE(holds(x.index_add(0, tensor({1, 1}), x), {{1, 2, 3}, {9, 12, 15}}));
  EXPECT_TRUE(holds(nonzero(x > 4), {{1, 1}, {1, 2}}));
  EXPECT_TRUE(holds(cat({x, x.narrow(1, 0, 1) * 0.5}, 1), {{1, 2, 3, 0.5}, {4, 5, 6, 2}}));
  EXPECT_TRUE(holds(stack({x[0], x[1]}, 1), {{1, 4}, {2, 5}, {3, 6}}));
  EXPECT_ERROR(x.index_select(0, tensor({0, 2})), "[0, 2), but the one at position 1 is 2");
  EXPECT_ERROR(x.gather(0, tensor({{-1}})), "is -1");
  EXPECT_ERROR(x.index_select(0, ones(1)), "must be Long or Int");
}

TEST(Indexing, MovesRowsOfAnyWidthAndDType) {
  const Tensor index = randint(50, 700);
  for (const DType dtype : {kByte, kHalf, kFloat, kDouble}) {
    for (const int64_t width : {1, 2, 3, 64}) {
      const Tensor table = (arange(50).unsqueeze(1) + arange(width)).to(dtype);
      EXPECT_TRUE(near(table.index_select(0, index), index.unsqueeze(1) + arange(width), 0));
    }
  }
}

TEST(Factories, HaveTheirValuesAndDTypes) {
  EXPECT_TRUE(holds(arange(5, 0, -2), {5, 3, 1}));
  EXPECT_TRUE(holds(arange(0, 1, 0.25), {0, 0.25, 0.5, 0.75}));
  EXPECT_TRUE(holds(eye(2), {{1, 0}, {0, 1}}));
  EXPECT_TRUE(holds(tensor(std::vector<int>{1, 2}), {1, 2}));
  EXPECT_EQ(tensor({1, 2.5}).dtype(), kFloat);
  EXPECT_EQ(full(2, 1).dtype(), kLong);
  EXPECT_EQ(ones(2, kHalf).new_zeros(1).dtype(), kHalf);
  EXPECT_ERROR(tensor({{1, 2}, {3}}), "ragged");
  EXPECT_ERROR(zeros({2, -1}), "zeros: shape [2, -1] has a negative size");
  EXPECT_ERROR(ones({int64_t{1} << 40, int64_t{1} << 40}), "64 bits");
  EXPECT_ERROR(empty(int64_t{1} << 55), "out of memory");
}

TEST(Factories, FromBlobViewsTheCallersMemoryAndReleasesItOnce) {
  std::vector<float> memory = {1, 2, 3, 4};
  int releases = 0;
  {
    const Tensor column = from_blob(memory.data(), {2, 2}, [&](void*) { ++releases; }).select(1, 1);
    column.mul_(10);
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(memory, (std::vector<float>{1, 20, 3, 40}));
}

}  // namespace
}  // namespace lacuna
