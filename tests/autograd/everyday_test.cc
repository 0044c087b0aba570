#include <array>
#include <cmath>
#include <ranges>
#include <utility>

#include <gtest/gtest.h>

#include "tests/support/expect.h"

namespace lacuna {
namespace {

// Numbers of every size and both signs, and those at which a formula changes.
Tensor awkward_reals(DType dtype) {
  const Tensor sizes =
      cat({linspace(-30, 30, 241, kDouble).exp(), linspace(0, 2, 41, kDouble),
           tensor({1 - 1e-6, 1 + 1e-6, 89.2, 710.2, 1e30, 1e300, HUGE_VAL, double{NAN}}, kDouble)});
  return cat({sizes, -sizes}).to(dtype);
}

// The relative error is at most so many spacings of the dtype.
void expect_accurate(const Tensor& actual, const Numbers& exact, double spacings) {
  const double tolerance = spacings * (actual.dtype() == kFloat ? 0x1p-23 : 0x1p-52);
  for (const auto [found, wanted] :
       std::views::zip(numbers(actual), numbers(tensor(exact, kDouble).to(actual.dtype())))) {
    ASSERT_TRUE(std::isfinite(wanted)
                    ? std::abs(found - wanted) <= tolerance * std::abs(wanted) + 1e-37
                    : found == wanted || (std::isnan(found) && std::isnan(wanted)))
        << found << " is not " << wanted;
  }
}

TEST(Trigonometry, IsAsAccurateAsTheStandardLibrary) {
  using Pair = std::pair<Tensor (*)(const Tensor&), double (*)(double)>;
  const std::array<Pair, 9> functions = {{{asin, std::asin},
                                          {acos, std::acos},
                                          {atan, std::atan},
                                          {sinh, std::sinh},
                                          {cosh, std::cosh},
                                          {asinh, std::asinh},
                                          {acosh, std::acosh},
                                          {atanh, std::atanh},
                                          {log2, std::log2}}};
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor x = awkward_reals(dtype);
    for (int i = 0; const auto& [ours, theirs] : functions) {
      SCOPED_TRACE(testing::Message() << dtype << ", function " << i++);
      expect_accurate(ours(x), {std::from_range, numbers(x) | std::views::transform(theirs)}, 6);
    }
  }
}

TEST(Reals, HaveExactRemaindersAndAnglesInEveryQuadrant) {
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor a = awkward_reals(dtype);
    const Tensor b =
        tensor({0.1, -3.0, 1e-9, 0.0, -0.0, HUGE_VAL, -HUGE_VAL}, kDouble).to(dtype).unsqueeze(1);
    Numbers rests;
    Numbers angles;
    for (const double y : numbers(b)) {
      for (const double x : numbers(a)) {
        rests.push_back(std::fmod(x, y));
        angles.push_back(std::atan2(x, y));
      }
    }
    expect_accurate(fmod(a, b), rests, 0);
    expect_accurate(atan2(a, b), angles, 6);
  }
  EXPECT_TRUE(holds(floor_divide(tensor({1.0, -1.0}, kDouble), 0.1), {9, -10}));
  EXPECT_TRUE(holds(round(tensor({0.5, 1.5, -2.5})), {0, 2, -2}));
  EXPECT_TRUE(
      holds(tensor({double{NAN}, HUGE_VAL, -HUGE_VAL}, kHalf).nan_to_num(), {0, 65504, -65504}));
  EXPECT_EQ(linspace(0.1, 0.3, 50, kDouble)[-1].item<double>(), 0.3);
}

TEST(Cumprod, OfManyPiecesMatchesALoopAndHasItsGradient) {
  for (const int64_t columns : {1, 3}) {
    const Tensor x = (rand({9000, columns}, kDouble) * 0.02 + 0.99).requires_grad_();
    const Tensor y = x.cumprod(0);
    Numbers expected = numbers(x);
    for (size_t i = columns; i < expected.size(); ++i) expected[i] *= expected[i - columns];
    EXPECT_TRUE(near(numbers(y), expected, 1e-12));
    y.sum().backward();
    EXPECT_TRUE(near(x.grad(), y.flip(0).cumsum(0).flip(0) / x));
  }
  EXPECT_EQ(full(39, 3).cumprod(0)[-1].item<int64_t>(), 4'052'555'153'018'976'267);
}

TEST(Cdist, IsAccurateForLongRowsThatNearlyAgree) {
  for (const DType dtype : {kFloat, kDouble}) {
    const Tensor a = (randn({30, 8}) + 300).to(dtype).requires_grad_();
    const Tensor b = a.detach() + (dtype == kFloat ? 0.125 : 0x1p-30);
    EXPECT_TRUE(allclose(cdist(a, b).diagonal(), (a - b).norm(2, 1), 1e-5, 0));
    cdist(a, a).sum().backward();
    EXPECT_TRUE(a.grad().isfinite().all().item<bool>());
  }
}

TEST(Cdist, InBandsMatchesTheWholeDifference) {
  if (!default_device().is_cpu()) GTEST_SKIP() << "the bands are the same on every device";
  const Tensor a = randn({50, 100}, kDouble).requires_grad_();
  const Tensor b = randn({300, 100}, kDouble).requires_grad_();
  const Tensor expected = (a.unsqueeze(1) - b).abs().sum(2);
  EXPECT_TRUE(near(cdist(a, b, 1), expected));
  EXPECT_TRUE(near(autograd::grad({cdist(a, b, 1).sum()}, {b})[0],
                   autograd::grad({expected.sum()}, {b})[0]));
}

TEST(SparseRanking, GivesTheDenseIndicesInTiesToo) {
  const Tensor dense = randint(-2, 3, {6, 5, 4}, kDouble) * (rand({6, 5, 4}) < 0.4);
  dense.index_put_({0, 1, 2}, NAN);
  for (const Tensor& x : {dense.to_sparse(), dense.to_sparse(2)}) {
    for (const int64_t dim : {0, 1, 2}) {
      EXPECT_TRUE(equal(x.argmin(dim), dense.argmin(dim)));
      for (const auto& [k, largest] : {std::pair(0, true), {1, true}, {3, false}, {4, true}})
        EXPECT_TRUE(
            equal(std::get<1>(x.topk(k, dim, largest)), std::get<1>(dense.topk(k, dim, largest))));
    }
  }
}

TEST(SparseMultinomial, DrawsStoredEntriesByWeight) {
  const Tensor weights =
      sparse_coo_tensor(tensor({{0, 0, 0, 1, 1}, {1, 4, 5, 0, 9}}),
                        tensor({1.0, 0.0, 3.0, 1.0, 1.0}), {2, int64_t{1} << 40});
  const Tensor drawn = multinomial(weights, 4000, true);
  EXPECT_TRUE(holds(bincount(drawn[0]) / 4000, {0.0, 0.25, 0.0, 0.0, 0.0, 0.75}, 0.03));
  EXPECT_TRUE(holds(std::get<0>(multinomial(weights, 2).sort()), {{1, 5}, {0, 9}}));
  const Tensor first = multinomial(weights[0].unsqueeze(0).repeat({4000, 1}), 1);
  EXPECT_NEAR((first == 5).to(kFloat).mean().item<double>(), 0.75, 0.03);
  EXPECT_ERROR(multinomial(weights, 3), "at least 3 positive weights");
}

TEST(Rearranging, RefusesWhatDoesNotFit) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(pad(x, {1}), "not pairs");
  EXPECT_ERROR(pad(x, {-2, -2}), "do not fit");
  EXPECT_ERROR(pad(x, {INT64_MAX, 1}), "do not fit");
  EXPECT_ERROR(pad(x, {3, 0}, "reflect"), "cannot add 3");
  EXPECT_ERROR(pad(x.to_sparse(), {1, 1}, "constant", 2), "would fill");
  EXPECT_ERROR(x.roll({1, 1}), "do not match");
  EXPECT_ERROR(x.repeat(2), "too few");
  EXPECT_ERROR(x.tile(-1), "must not be negative");
  EXPECT_ERROR(x.repeat_interleave(tensor({1, 2}), 1), "there are 3 slices");
  EXPECT_ERROR(block_diag({x, x.to_sparse()}), "dense and sparse");
}

}  // namespace
}  // namespace lacuna
