#include <cmath>
#include <map>
#include <ranges>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

using Longs = std::vector<int64_t>;

Longs longs(const Tensor& x) {
  return {std::from_range, as_span<const int64_t>(x.cpu().to(kLong).flatten().clone())};
}

TEST(Integers, AreDividedExactlyInAll64Bits) {
  const Longs edges = {INT64_MIN, INT64_MIN + 1, -(int64_t{1} << 53) - 1, -7,       -2, -1, 1,
                       3,         1'000'003,     (int64_t{1} << 53) + 1,  INT64_MAX};
  Longs floors;
  Longs rests;
  Longs truncated;
  for (const __int128_t a : edges) {
    for (const __int128_t b : edges) {
      const __int128_t rest = (a % b + b) % b;
      floors.push_back(static_cast<int64_t>((a - rest) / b));
      rests.push_back(static_cast<int64_t>(rest));
      truncated.push_back(static_cast<int64_t>(a % b));
    }
  }
  const Tensor b = tensor(edges);
  const Tensor a = b.unsqueeze(1);
  EXPECT_EQ(longs(floor_divide(a, b)), floors);
  EXPECT_EQ(longs(a % b), rests);
  EXPECT_EQ(longs(fmod(a, b)), truncated);
  EXPECT_TRUE(equal(div(a, b, "trunc") * b + fmod(a, b), a.expand({-1, b.numel()})));
}

TEST(Integers, HashAsUnsignedWordsDo) {
  const Tensor ids = tensor(Longs{0, 1, -1, 123'456'789'012'345});
  Longs expected;
  for (const int64_t id : longs(ids)) {
    const uint64_t mixed = static_cast<uint64_t>(id) * 0x2545F4914F6CDD1DU;
    expected.push_back(static_cast<int64_t>(((mixed ^ mixed << 13) >> 1) % 1000));
  }
  const Tensor mixed = ids * 0x2545F4914F6CDD1D;
  EXPECT_EQ(longs((((mixed ^ mixed << 13) >> 1) & INT64_MAX) % 1000), expected);
}

TEST(Integers, KeepTheirDTypeAndShiftEveryBitOut) {
  EXPECT_TRUE(holds(tensor({-5, 5}) << tensor({{64}, {-1}}), {{0, 0}, {0, 0}}));
  EXPECT_TRUE(holds(tensor({-5, 5}) >> 200, {-1, 0}));
  EXPECT_TRUE(holds(~tensor({1}, kByte), {254}));
  EXPECT_TRUE(holds(tensor({65}, kChar) << 1, {-126}));
  EXPECT_EQ((tensor({7}, kShort) % 4).dtype(), kShort);
  EXPECT_EQ((tensor({true}) ^ tensor({true})).dtype(), kBool);
}

TEST(Integers, RefuseWhatHasNoAnswer) {
  EXPECT_ERROR(tensor({1}) % 0, "divided by zero");
  EXPECT_ERROR(floor_divide(tensor({1, 2}), tensor({1, 0})), "divided by zero");
  EXPECT_ERROR(ones(1) & 1, "expected integers");
  EXPECT_ERROR(tensor({1}, kInt) % (int64_t{1} << 40), "does not fit");
  EXPECT_ERROR(sparse_eye(2, kLong) | 1, "would fill");
  EXPECT_ERROR(sparse_eye(2) == 0, "would fill");
  EXPECT_ERROR(sparse_eye(2) <= sparse_eye(2), "would fill");
  EXPECT_ERROR(bincount(tensor({1, -1})), "-1");
  EXPECT_ERROR(repeat_interleave(tensor({2, -1})), "must not be negative");
}

TEST(Unique, CountsAsAMapDoesForAnyRange) {
  for (const int64_t step : {int64_t{1}, int64_t{1} << 40, INT64_MAX / 50}) {
    const Tensor ids = randint(-50, 51, {40, 50}) * step;
    std::map<int64_t, int64_t> expected;
    for (const int64_t id : longs(ids)) ++expected[id];
    const auto [values, inverse, counts] = unique(ids);
    EXPECT_EQ(longs(values), Longs(std::from_range, expected | std::views::keys));
    EXPECT_EQ(longs(counts), Longs(std::from_range, expected | std::views::values));
    EXPECT_TRUE(equal(values.index({inverse}), ids));
    EXPECT_TRUE(equal(searchsorted(values, ids), inverse));
    EXPECT_TRUE(equal(bincount(inverse.flatten()), counts));
    EXPECT_TRUE(equal(isin(ids, values.slice(0, 0, {}, 2)), inverse % 2 == 0));
  }
}

TEST(Unique, TakesRealsRunsAndNothing) {
  const Tensor x = tensor({2.0, double{NAN}, 2.0, -0.0, 0.0, double{NAN}});
  EXPECT_TRUE(near(numbers(std::get<0>(unique(x))), {0, 2, NAN, NAN}, 0));
  EXPECT_TRUE(holds(std::get<2>(unique_consecutive(tensor({4, 4, 1, 4}))), {2, 1, 1}));
  EXPECT_EQ(std::get<1>(unique(zeros({0, 3}))).sizes(), IntArrayRef({0, 3}));
  EXPECT_TRUE(holds(bucketize(x, tensor({0.0, 2.0})), {1, 2, 1, 0, 0, 2}));
  EXPECT_TRUE(holds(searchsorted(tensor({1, 2, 3}), 2.5), 2));
  EXPECT_TRUE(holds(bincount(zeros(0, kLong), {}, 2), {0, 0}));
}

}  // namespace
}  // namespace lacuna
