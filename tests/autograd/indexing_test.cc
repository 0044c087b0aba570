#include <algorithm>
#include <array>

#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// Few ids among many rows, and many among few, of which some fill several pieces of a product.
TEST(Scatter, MatchesPlainLoopsAtAnyDensity) {
  for (const auto [rows, ids, width] :
       {std::array<int64_t, 3>{5000, 40, 1}, {5000, 40, 3}, {7, 9000, 1}, {50, 3000, 70}}) {
    for (const DType dtype : {kFloat, kLong}) {
      const Tensor x = randint(-9, 9, {rows, width}, dtype);
      const Tensor source = randint(-9, 9, {ids, width}, dtype);
      const Tensor index = (rand(ids).pow(3) * rows).to(kLong);
      Numbers sums = numbers(x);
      Numbers largest = sums;
      const Numbers terms = numbers(source);
      for (int64_t k = 0; const double row : numbers(index)) {
        for (int64_t j = 0; j < width; ++j, ++k) {
          const int64_t at = static_cast<int64_t>(row) * width + j;
          sums[at] += terms[k];
          largest[at] = std::max(largest[at], terms[k]);
        }
      }
      const Tensor expanded = index.unsqueeze(1).expand_as(source);
      EXPECT_EQ(numbers(x.index_add(0, index, source)), sums);
      EXPECT_EQ(numbers(x.scatter_add(0, expanded.clone(), source)), sums);
      EXPECT_EQ(numbers(x.scatter_reduce(0, expanded, source, "amax")), largest);
    }
  }
}

TEST(Scatter, SharesATieWithWhatWasThere) {
  const Tensor x = leaf({5, 1, 7});
  const Tensor source = leaf({5, 5, 2, 0});
  x.scatter_reduce(0, tensor({0, 0, 1, 1}), source, "amax").backward(tensor({3, 1, 1}));
  EXPECT_TRUE(holds(x.grad(), {1, 0, 1}));
  EXPECT_TRUE(holds(source.grad(), {1, 1, 1, 0}));
}

TEST(Gather, ReadsAnyStrides) {
  const Tensor base = randn({6, 1, 90}, dtype(kDouble).requires_grad(true));
  const Tensor index = randint(6, {70, 3, 4});
  const Tensor view = base.expand({6, 5, 90}).transpose(0, 2);
  const Tensor found = view.gather(2, index);
  Numbers expected;
  const Numbers all = numbers(base);
  for (int64_t k = 0; const double chosen : numbers(index))
    expected.push_back(all[static_cast<int64_t>(chosen) * 90 + k++ / 12]);
  EXPECT_EQ(numbers(found), expected);
  EXPECT_TRUE(near(autograd::grad({found}, {base}, {found})[0],
                   autograd::grad({view.clone().gather(2, index)}, {base}, {found})[0]));
}

}  // namespace

}  // namespace lacuna
