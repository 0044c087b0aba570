#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// The elements along the middle dimension of [outer, length, inner], for each of the others.
std::vector<Numbers> lines_of(const Tensor& x) {
  const Numbers all = numbers(x);
  const int64_t inner = x.size(2);
  const int64_t plane = x.size(1) * inner;
  std::vector<Numbers> lines(x.size(0) * inner);
  for (int64_t i = 0; i < std::ssize(all); ++i)
    lines[i / plane * inner + i % inner].push_back(all[i]);
  return lines;
}

const Dims kShapes[] = {{1, 1, 1},    {3, 5, 1},    {1, 20'011, 1}, {700, 33, 1}, {2, 9000, 1},
                        {1, 1500, 7}, {3, 40, 130}, {2, 1, 5},      {3, 2100, 2}, {2, 35, 16}};

TEST(Reduce, MatchesPlainLoops) {
  for (const Dims& shape : kShapes) {
    for (const DType dtype : {kFloat, kDouble, kInt}) {
      const Tensor x = randint(-99, 99, shape, dtype);
      Numbers sums;
      Numbers largest;
      Numbers smallest;
      Numbers positions;
      for (const Numbers& line : lines_of(x)) {
        sums.push_back(std::accumulate(line.begin(), line.end(), 0.0));
        largest.push_back(std::ranges::max(line));
        smallest.push_back(std::ranges::min(line));
        positions.push_back(static_cast<double>(std::ranges::max_element(line) - line.begin()));
      }
      SCOPED_TRACE(testing::Message() << x.sizes() << dtype);
      EXPECT_EQ(numbers(x.sum(1)), sums);
      EXPECT_EQ(numbers(scattered(x).sum(1)), sums);
      EXPECT_EQ(numbers(x.amax(1)), largest);
      EXPECT_EQ(numbers(x.amin(-2)), smallest);
      EXPECT_EQ(numbers(x.argmax(1)), positions);
    }
  }
}

TEST(Reduce, FoldsTermsAsPlainLoopsDo) {
  for (const Dims& shape : kShapes) {
    for (const DType dtype : {kDouble, kFloat, kHalf}) {
      const Tensor x = (1 + randint(-8, 9, shape, dtype) / 1024) * (rand(shape) > 2e-4);
      std::map<std::string, Numbers> plain;
      for (const Numbers& line : lines_of(x)) {
        const auto count = static_cast<double>(line.size());
        const double mean = std::accumulate(line.begin(), line.end(), 0.0) / count;
        const double squares = std::inner_product(line.begin(), line.end(), line.begin(), 0.0);
        plain["norm"].push_back(std::sqrt(squares));
        plain["var"].push_back(squares / count - mean * mean);
        plain["prod"].push_back(std::accumulate(line.begin(), line.end(), 1.0, std::multiplies()));
        plain["all"].push_back(!std::ranges::contains(line, 0));
      }
      SCOPED_TRACE(testing::Message() << x.sizes() << dtype);
      const double tolerance = dtype == kDouble ? 1e-12 : dtype == kFloat ? 2e-5 : 1e-3;
      for (const Tensor& form : {x, scattered(x)}) {
        EXPECT_TRUE(near(numbers(form.norm(2, 1)), plain["norm"], tolerance));
        EXPECT_TRUE(near(numbers(form.var(1, false)), plain["var"], tolerance));
        EXPECT_TRUE(near(numbers(form.prod(1)), plain["prod"], tolerance));
        EXPECT_EQ(numbers(form.all(1)), plain["all"]);
      }
      EXPECT_TRUE(near(x.norm(2, {0, 2}), x.to(kDouble).square().sum({0, 2}).sqrt(), tolerance));
    }
  }
}

TEST(Reduce, TakesAnExpandedTensorAsItsCopy) {
  const Tensor x = randint(1, 4, {3, 1, 5, 1}, kDouble).expand({3, 4, 5, 2});
  for (const Dims& dims : {Dims{0}, Dims{1}, Dims{1, 2}, Dims{0, 3}, Dims{}}) {
    EXPECT_TRUE(near(x.sum(dims), x.clone().sum(dims), 0));
    EXPECT_TRUE(near(x.amin(dims), x.clone().amin(dims), 0));
    EXPECT_TRUE(near(x.prod(dims), x.clone().prod(dims)));
    EXPECT_TRUE(near(x.var(dims), x.clone().var(dims)));
  }
}

TEST(Reduce, SoftmaxMatchesPlainLoops) {
  for (const Dims& shape : kShapes) {
    for (const DType dtype : {kFloat, kDouble}) {
      const Tensor x = randn(shape, dtype);
      Numbers expected;
      for (const Numbers& line : lines_of(x)) {
        double total = 0;
        for (const double value : line) total += std::exp(value);
        for (const double value : line) expected.push_back(value - std::log(total));
      }
      const double tolerance = dtype == kFloat ? 1e-6 : 1e-13;
      EXPECT_TRUE(near(numbers(x.log_softmax(1).transpose(1, 2)), expected, tolerance));
      EXPECT_TRUE(near(numbers(x.softmax(1).log().transpose(1, 2)), expected, tolerance));
    }
  }
}

TEST(Reduce, TopKIsTheStartOfAStableSort) {
  const Tensor x = randint(300, {3, 5000, 1}, kFloat);
  for (const bool largest : {true, false}) {
    Numbers expected;
    for (const Numbers& line : lines_of(x)) {
      std::vector<int> order(line.size());
      std::ranges::iota(order, 0);
      std::ranges::sort(order, {},
                        [&](int i) { return std::pair(largest ? -line[i] : line[i], i); });
      expected.insert(expected.end(), order.begin(), order.begin() + 40);
    }
    const auto [values, indices] = x.topk(40, 1, largest);
    EXPECT_EQ(numbers(indices), expected);
    EXPECT_TRUE(near(values, x.gather(1, indices), 0));
  }
}

TEST(Reduce, TakesSeveralDimensions) {
  const Tensor x = arange(24.0).reshape({2, 3, 4});
  EXPECT_TRUE(holds(x.sum({0, 2}), {60, 92, 124}));
  EXPECT_TRUE(holds(x.mean({0, 1}, true), {{{10, 11, 12, 13}}}));
  EXPECT_TRUE(holds(x.sum(), 276));
  EXPECT_ERROR(x.sum({0, -3}), "name one twice");
  EXPECT_ERROR(x.sum(3), "dimension 3 is out of range");
}

TEST(Reduce, HandlesEmptinessAndNaN) {
  EXPECT_TRUE(holds(ones({0, 2}).sum(0), {0, 0}));
  EXPECT_TRUE(holds(ones(0).mean(), NAN));
  EXPECT_ERROR(ones({0, 2}).amax(0), "empty dimension");
  const Tensor x = ones(500);
  x[321] = NAN;
  EXPECT_TRUE(holds(stack({x.amax(), x.amin()}), {NAN, NAN}));
  EXPECT_TRUE(holds(stack({x.argmax(), x.argmin()}), {321, 321}));
  EXPECT_TRUE(holds(tensor({0.0, -HUGE_VAL}).softmax(0), {1, 0}));
}

TEST(Reduce, LongFloatSumsStayAccurate) {
  constexpr int64_t kCount = 1 << 21;
  const Tensor x = full(kCount, 0.1);
  EXPECT_TRUE(holds(x.sum(), 0.1 * kCount, 2e-6));
  EXPECT_TRUE(holds(x.view({-1, 2}).sum(0), {0.05 * kCount, 0.05 * kCount}, 2e-6));
  EXPECT_TRUE(holds(matmul(x.view({1, -1}).to_sparse(), ones(kCount)), {0.1 * kCount}, 2e-5));
}

}  // namespace
}  // namespace lacuna
