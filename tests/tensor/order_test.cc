#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(Sort, IsStableWithNaNLastInEveryDTypeAndLength) {
  for (const DType dtype : {kChar, kLong, kHalf, kFloat, kDouble}) {
    for (const auto& [rows, length] : {std::pair{1, 40'000}, {300, 7}}) {
      Tensor x = (randn({rows, length}, kDouble) * 30).to(dtype);
      if (x.is_floating_point()) x = where(x > 50, NAN, where(x.abs() < 3, x * 0, x)).to(dtype);
      const Numbers keys = numbers(x);
      for (const bool descending : {false, true}) {
        const auto below = [](double a, double b) {
          return a < b || (std::isnan(b) && !std::isnan(a));
        };
        Numbers expected;
        for (int64_t row = 0; row < rows; ++row) {
          std::vector<int> order(length);
          std::ranges::iota(order, 0);
          const auto precedes = [&](int i, int j) {
            const double a = keys[row * length + i];
            const double b = keys[row * length + j];
            return descending ? below(b, a) : below(a, b);
          };
          std::ranges::sort(
              order, [&](int i, int j) { return precedes(i, j) || (!precedes(j, i) && i < j); });
          expected.append_range(order);
        }
        EXPECT_TRUE(near(numbers(x.argsort(1, descending)), expected, 0)) << dtype;
      }
      for (const int k : {1, length / 2, length})
        EXPECT_TRUE(equal(std::get<1>(x.kthvalue(k)), x.argsort(1).select(1, k - 1))) << dtype;
    }
  }
}

TEST(Cumsum, IsAccurateAlongAnyDimension) {
  const Tensor x = rand({2, 5000, 3});
  Numbers expected = numbers(x);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] += i % 15'000 < 3 ? 0 : expected[i - 3];
  EXPECT_TRUE(near(numbers(x.cumsum(1)), expected, 1e-7));
  EXPECT_TRUE(equal(ones(300, kBool).cumsum(0), arange(1, 301)));
}

TEST(MemoryOrder, ChangesNoResult) {
  const Tensor base = randn({5, 4, 6}, kDouble);
  const Tensor ids = tensor({3, 0});
  for (const Tensor& x : {base.permute({2, 0, 1}), base.transpose(0, 1), base.narrow(1, 1, 2),
                          base[0].expand({4, 4, 6})}) {
    const Tensor plain = x.clone();
    const Tensor index = randint(2, {2, 2, 2});
    const auto results = [&](const Tensor& t) {
      return std::vector{t.exp() * t - t[0], t.to(kFloat),     t + plain,
                         t.sum({0, 2}),      t.amax(1, true),  t.index_select(0, ids),
                         t.gather(1, index), (t > 0).nonzero()};
    };
    for (size_t i = 0; i < results(x).size(); ++i)
      EXPECT_TRUE(near(results(x)[i], results(plain)[i])) << i;
  }
  EXPECT_TRUE(base.transpose(0, 1).exp().transpose(0, 1).is_contiguous());
}

TEST(Multinomial, DrawsInProportionAndNeverAZeroWeight) {
  const Tensor weights = tensor({{0.0, 1.0, 0.0, 3.0}, {2.0, 2.0, 0.0, 0.0}});
  const Tensor shares = one_hot(multinomial(weights, 20'000, true), 4).to(kFloat).mean(1);
  EXPECT_TRUE(near(shares, weights / 4, 0.01));
  EXPECT_TRUE(equal(shares == 0, weights == 0));

  const Tensor pairs = multinomial(weights[0].expand({20'000, 4}), 2);
  EXPECT_TRUE(equal(pairs.sum(1), full(20'000, 4)));
  EXPECT_TRUE(holds((pairs.select(1, 0) == 3).to(kFloat).mean(), 0.75, 0.01));
  EXPECT_TRUE(holds(bernoulli(full(20'000, 0.3)).mean(), 0.3, 0.01));
  EXPECT_ERROR(multinomial(weights, 3), "at least 3 positive weights");
  EXPECT_ERROR(multinomial(-weights, 1), "not negative");
}

}  // namespace

}  // namespace lacuna
