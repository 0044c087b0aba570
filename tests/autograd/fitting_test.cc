#include <cmath>
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(ANumberThatDoesNotFit, IsRefusedByFactoriesAndWrites) {
  EXPECT_ERROR(full({1}, 300, kByte), "full: 300 does not fit in Byte");
  EXPECT_ERROR(full({1}, -1, kByte), "does not fit");
  EXPECT_ERROR(full({1}, 1e5, kHalf), "does not fit in Half");
  EXPECT_ERROR(full({1}, NAN, kInt), "does not fit");
  EXPECT_ERROR(full_like(ones(1), 1e300), "does not fit in Float");
  EXPECT_ERROR(tensor({1, 200}, kChar), "200 does not fit");
  EXPECT_ERROR(tensor(std::vector{1, 70'000}, kShort), "70000 does not fit");
  EXPECT_ERROR(tensor(UINT64_MAX), "does not fit in Long");
  EXPECT_ERROR(arange(300, kByte), "299 does not fit");

  const Tensor bytes = zeros(2, kByte);
  const Tensor halves = zeros(2, kHalf);
  EXPECT_ERROR(bytes.fill_(256), "does not fit");
  EXPECT_ERROR(bytes[0] = 256, "does not fit");
  EXPECT_ERROR(bytes + 300, "add: 300 does not fit");
  EXPECT_ERROR(bytes.clamp_min(300), "does not fit");
  EXPECT_ERROR(halves.masked_fill(halves == 0, -1e9), "does not fit in Half");
  EXPECT_ERROR(where(halves == 0, 1e9, halves), "does not fit in Half");
  EXPECT_ERROR(maximum(halves, 1e9), "does not fit in Half");
  EXPECT_ERROR(halves.uniform_(0, 1e6), "does not fit in Half");
  EXPECT_TRUE(holds(bytes, {0, 0}));
}

TEST(ANumberThatDoesNotFit, IsRefusedByItem) {
  EXPECT_ERROR(tensor(3e9).item<int>(), "item: 3e+09 does not fit");
  EXPECT_ERROR(tensor(-1).item<size_t>(), "does not fit");
  EXPECT_ERROR(tensor(NAN).item<int64_t>(), "does not fit");
  EXPECT_ERROR(tensor(1e300, kDouble).item<float>(), "does not fit");
}

TEST(ANumberThatDoesNotFit, IsRefusedInSumsOfNarrowIntegers) {
  const Tensor table = full({2, 1}, 100, kChar);
  const Tensor both = ones({1, 2}, kChar);
  EXPECT_ERROR(embedding_bag(table, tensor({{0, 1}}), {}, {Reduce::kSum}),
               "200 does not fit in Char");
  EXPECT_ERROR(matmul(both, table), "200 does not fit");
  EXPECT_ERROR(matmul(both.to_sparse(), table), "200 does not fit");
  EXPECT_ERROR(matmul(both.to_sparse(), table.to_sparse()), "200 does not fit");
  EXPECT_ERROR(aggregate((2 * both).to_sparse(), table, Reduce::kMax), "200 does not fit");
  EXPECT_ERROR(table.index_add(0, tensor({0, 1}), table), "200 does not fit");
  EXPECT_ERROR(sparse_coo_tensor(tensor({{0, 0}}), table, {1, 1}), "200 does not fit");
}

TEST(ANumberThatDoesNotFit, IncludesTheRootOfANegativeDegree) {
  EXPECT_ERROR(nn::normalized_adjacency(tensor({{0, 0}, {-3, 0}}).to_sparse()),
               "node 1 has the negative degree -2");
}

TEST(ANumberThatFits, IsTakenAndConversionsWrap) {
  EXPECT_TRUE(holds(full({1}, 255.9, kByte), {255}));
  EXPECT_TRUE(holds(full({1}, -HUGE_VAL, kHalf).isinf(), {1}));
  EXPECT_EQ(tensor(INT64_MIN).item<int64_t>(), INT64_MIN);
  EXPECT_TRUE(holds(ones(1, kByte).sub_(1), {0}));
  EXPECT_TRUE(holds(ones(1, kByte) < 300, {1}));
  EXPECT_TRUE(holds(tensor({300}).to(kByte), {44}));
}

}  // namespace
}  // namespace lacuna
