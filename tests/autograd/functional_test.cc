#include <string>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using namespace autograd;
using testing::HasSubstr;

Tensor cubic(const variable_list& x) { return (x[0] * x[0] * x[1]).sum(); }

TEST(Functional, ProductsWithJacobianAndHessianHaveTheirValues) {
  const NoGradGuard works_anyway;
  const variable_list at = {tensor({1.0, 2.0}), tensor({3.0, 5.0})};
  const variable_list along = {tensor({1.0, 0.0}), tensor({0.0, 1.0})};

  const auto [value, pulled] = vjp(cubic, at, tensor(2.0));
  EXPECT_TRUE(holds(value, 23));
  EXPECT_TRUE(holds(pulled[0], {12, 40}));
  EXPECT_TRUE(holds(std::get<1>(jvp(cubic, at, along)), 10));
  EXPECT_TRUE(holds(std::get<1>(hvp(cubic, at, along))[0], {6, 4}));
  EXPECT_TRUE(holds(hessian(cubic, at)[0][1], {{2, 0}, {0, 4}}));
  EXPECT_TRUE(holds(hessian(cubic, at)[1][1], {{0, 0}, {0, 0}}));
  EXPECT_ERROR(jvp(cubic, at, {along[0]}), "2 inputs, but 1 tangents");
}

TEST(Functional, ATensorGivenTwiceIsTwoInputs) {
  const Tensor x = leaf({1, 2});
  const variable_list blocks = jacobian(cubic, {x, x}, /*create_graph=*/true);
  EXPECT_TRUE(holds(blocks[0], {2, 8}));
  EXPECT_TRUE(holds(blocks[1], {1, 4}));
  EXPECT_FALSE(x.grad().defined());
  EXPECT_TRUE(holds(grad({blocks[0].sum()}, {x})[0], {4, 8}));
}

TEST(Functional, TheJacobianOfASparseInputIsOfItsValues) {
  const auto f = [](const variable_list& x) { return matmul(x[0], x[1].to(kDouble)); };
  const variable_list blocks = jacobian(f, {leaf({{1, 0}, {2, 3}}, kSparseCsr), tensor({4, 5})});
  EXPECT_TRUE(holds(blocks[0], {{4, 0, 0}, {0, 4, 5}}));
  EXPECT_FALSE(blocks[1].defined());
}

Tensor banded(int64_t n) {
  const Tensor band = ones(n - 1).to_sparse();
  return diag(band, -1) + sparse_eye(n) + diag(band, 1);
}

Tensor with_neighbours(const Tensor& x) {
  const Tensor padded = cat({x.new_zeros(1), x, x.new_zeros(1)});
  return padded.slice(0, 0, -2).sin() * x + padded.slice(0, 2).square();
}

TEST(SparseJacobian, OfATridiagonalTakesThreePassesAndAProbe) {
  const int64_t n = default_device().is_cpu() ? 1'000'000 : 1000;
  const Tensor x = randn(n, kDouble);
  const Tensor pattern = banded(n);
  int passes = 0;
  const auto counted = [&](const Tensor& input) {
    input.register_hook([&](const Tensor&) { ++passes; });
    return with_neighbours(input);
  };

  const Tensor found = sparse_jacobian(counted, x, pattern);

  EXPECT_EQ(count_colors(pattern), 3);
  EXPECT_EQ(passes, 4);
  EXPECT_TRUE(near(found.diagonal(-1), x.slice(0, 0, -1).cos() * x.slice(0, 1)));
  EXPECT_TRUE(near(found.diagonal().slice(0, 1), x.slice(0, 0, -1).sin()));
  EXPECT_TRUE(near(found.diagonal(1), 2 * x.slice(0, 1)));
}

TEST(SparseJacobian, MatchesTheDenseOneWhicheverSideItColours) {
  for (const Layout layout : kSparseLayouts) {
    for (const bool long_row : {false, true}) {
      const Tensor shape = cat({sparse_eye(8), ones({1, 8}).to_sparse()}).to(kDouble);
      const Tensor a = in_layout(rand_like(long_row ? shape : shape.t()), layout);
      const auto f = [&](const Tensor& x) { return matmul(a, x.sin()).square(); };
      const Tensor x = randn(a.size(1), kDouble);
      const Tensor found = sparse_jacobian(f, x, a);
      EXPECT_EQ(found.layout(), layout);
      EXPECT_EQ(count_colors(a), 2);
      EXPECT_TRUE(near(found, jacobian([&](const variable_list& v) { return f(v[0]); }, {x})[0]));
    }
  }
}

TEST(SparseJacobian, CatchesAPatternThatLacksOneEntry) {
  const Tensor full = banded(300);
  const Tensor lacking = prune(full.with_values(arange(full.nnz()) != 400));
  for (const DType dtype : {kFloat, kDouble}) {
    EXPECT_NO_THROW(sparse_jacobian(with_neighbours, randn(300, dtype), full));
    EXPECT_ERROR(sparse_jacobian(with_neighbours, rand(300, dtype) + 1, lacking), "lacks an entry");
  }
}

TEST(SparseHessian, MatchesTheDenseOneAndIsDifferentiable) {
  const auto energy = [](const Tensor& x) {
    return (x.slice(0, 1) - x.slice(0, 0, -1).square()).square().sum();
  };
  const Tensor x = randn(7, kDouble).requires_grad_();
  EXPECT_TRUE(near(sparse_hessian(energy, x, banded(7)),
                   hessian([&](const variable_list& v) { return energy(v[0]); }, {x})[0][0]));
  EXPECT_THAT([&](const variable_list& v) { return sparse_hessian(energy, v[0], banded(7), true); },
              PassesGradcheck({x}));
}

template <class Matcher, class Value>
std::string complaint(const Matcher& matcher, const Value& value) {
  testing::StringMatchResultListener explanation;
  return testing::ExplainMatchResult(matcher, value, &explanation) ? "" : explanation.str();
}

TEST(Matchers, NameTheFirstElementThatDiffers) {
  const Tensor a = tensor({{1.0, 0.0}, {2.0, 3.0}});
  const Tensor b = tensor({{1.0, 0.0}, {0.0, 3.0}});
  EXPECT_THAT(a.to_sparse_csc(), IsClose(a.to(kDouble)));
  EXPECT_THAT(complaint(IsClose(b), a), HasSubstr("at [1, 0], is 2 and not 0"));
  EXPECT_THAT(complaint(IsClose(b.to_sparse()), a.to_sparse_csc()),
              HasSubstr("at [1, 0], is 2 and not 0"));
  EXPECT_THAT(complaint(IsClose(b[0]), a), HasSubstr("shape is [2, 2]"));
}

TEST(FastGradcheck, FindsOneWrongElementOfALargeInput) {
  const Tensor x = randn(50'000, kDouble).requires_grad_();
  const Tensor cut = arange(50'000) == 123;
  const auto right = [](const variable_list& v) { return v[0].tanh().square(); };
  const auto wrong = [&](const variable_list& v) { return where(cut, v[0].detach(), v[0]); };
  EXPECT_THAT(right, PassesGradcheck({x}, {.fast_mode = true}));
  EXPECT_THAT(right, PassesGradgradcheck({x}, {.fast_mode = true}));
  EXPECT_THAT(complaint(PassesGradcheck({x}, {.fast_mode = true}), wrong),
              HasSubstr("with respect to input 0"));
}

}  // namespace

}  // namespace lacuna
