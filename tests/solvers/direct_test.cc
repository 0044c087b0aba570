#include <sys/resource.h>

#include <vector>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

class Direct : public testing::Test {
 protected:
  void SetUp() override {
    if (!default_device().is_cpu()) GTEST_SKIP() << "direct solves run on the CPU";
  }
};

// The largest componentwise backward error, of the system and of its transpose, which backward
// solves.
double backward_error(const Tensor& a, const SolveOptions& options = {}) {
  const auto error = [](const Tensor& m, const Tensor& y, const Tensor& right) {
    return ((matmul(m, y) - right).abs() / (matmul(m.abs(), y.abs()) + right.abs())).amax();
  };
  const Factorization factors = factorize(a, options);
  Tensor worst = zeros({}, kDouble);
  for (const int64_t columns : {1, 5}) {  // alone, and as a group
    const Tensor b = matmul(a, randn({a.size(0), columns}, kDouble)).requires_grad_();
    const Tensor g = matmul(a.t(), randn({a.size(0), columns}, kDouble));
    const Tensor x = factors.solve(b);
    worst =
        maximum(worst, maximum(error(a, x, b), error(a.t(), autograd::grad({x}, {b}, {g})[0], g)));
  }
  return worst.item<double>();
}

Tensor shuffled_rows(const Tensor& a) { return a.index_select(0, randperm(a.size(0))); }

TEST_F(Direct, SolvesMeshesForestsAndDenseMatrices) {
  const Tensor square = randn({150, 150}, kDouble);
  for (const Tensor& a :
       {poisson_matrix({14, 13, 15}), poisson_matrix({70, 50}), poisson_matrix(3000),
        sparse_eye(2500, kDouble),
        block_diag({poisson_matrix({50, 50}), poisson_matrix(3), poisson_matrix({9, 9, 9})}),
        (matmul(square, square.t()) + eye(150)).to_sparse()}) {
    EXPECT_LT(backward_error(a, {.positive_definite = true}), 1e-13) << a.sizes();
    EXPECT_LT(backward_error(a), 1e-15) << a.sizes();
  }
}

TEST_F(Direct, IsStableOnUnsymmetricIndefiniteAndBadlyScaledMatrices) {
  const Tensor mesh = poisson_matrix({45, 50});
  const Tensor constraints = sparse_eye(2250, kDouble).slice(0, 0, 500);
  const Tensor saddle =
      cat({cat({mesh.to_sparse() * 1e-9, constraints.t()}, 1), pad(constraints, {0, 500})});
  const auto scales = [] { return pow(10, randint(-30, 30, 2250, kDouble)); };
  for (const Tensor& a : {mesh - 3.7 * sparse_eye(2250, kDouble), randn_like(mesh), saddle,
                          shuffled_rows(randn_like(mesh)), randn({130, 130}, kDouble).to_sparse()})
    EXPECT_LT(backward_error(a), 1e-15) << a.sizes();

  const Tensor rows = scales();
  const Tensor columns = scales();
  const Tensor truth = randn(2250, kDouble);
  EXPECT_TRUE(
      near(solve(rows.unsqueeze(1) * mesh * columns, rows * matmul(mesh, truth)) * columns, truth));

  for (int64_t size = 1; size < 60; ++size)
    ASSERT_LT(backward_error(shuffled_rows(skewed_matrix(size, size, 4 * size) +
                                           sparse_diag(randn(size, kDouble) * 1e-3))),
              1e-14)
        << size;
}

TEST_F(Direct, TakesADenseRowInLinearTime) {
  constexpr int64_t kSize = 100'000;
  const Tensor border = pad(ones({1, kSize}, kDouble).to_sparse(), {0, 0, 0, kSize - 1});
  EXPECT_LT(backward_error(border + border.t() + 1000 * sparse_eye(kSize, kDouble)), 1e-13);
}

TEST_F(Direct, GivesTheSameBitsOnAnyNumberOfThreads) {
  const int before = get_num_threads();
  std::vector<Tensor> results;
  for (const int threads : {1, 2, 5}) {
    set_num_threads(threads);
    const Tensor a = poisson_matrix({16, 16, 16});
    const Tensor b = arange(4096, kDouble).sin();
    results.push_back(
        cat({solve(a, b, {.positive_definite = true}), solve(a - sparse_eye(4096, kDouble), b)}));
    EXPECT_TRUE(equal(results.back(), results[0])) << threads;
  }
  set_num_threads(before);
}

TEST_F(Direct, FactorsServeManySolvesAndBackwardPasses) {
  for (const bool positive_definite : {false, true}) {
    const Tensor a = poisson_matrix({3, 4}).requires_grad_();
    const Tensor original = a.detach().clone().requires_grad_();
    const Factorization factors = factorize(a, {positive_definite});
    a.detach().mul_(2);
    for (const int64_t columns : {1, 3, 5, 8, 19}) {
      const Tensor b = randn({12, columns}, kDouble);
      factors.solve(b).sin().sum().backward();
      matmul(inverse((positive_definite ? (original + original.t()) / 2 : original).to_dense()), b)
          .sin()
          .sum()
          .backward();
    }
    EXPECT_TRUE(near(a.grad(), original.grad()));
    EXPECT_ERROR(factors.solve(ones(3, kDouble)), "right side of shape [3]");
  }
}

TEST_F(Direct, NamesWhatItCannotFactorise) {
  EXPECT_ERROR(factorize(leaf({{1, 1, 1}, {1, 0, 0}, {2, 0, 0}}, kSparseCsr)),
               "row 2 is one of a set of rows");
  EXPECT_ERROR(factorize(leaf({{1, 2}, {2, 4}}, kSparseCsr)), "singular");
  EXPECT_ERROR(factorize(full({1, 1}, NAN)), "not finite");
  if (kIsSanitized) return;

  // A random graph has no small separators, so many of its vertices end in one dense block.
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit small = {rlim_t{4} << 30, before.rlim_max};
  constexpr int64_t kSize = 60'000;
  const Tensor a =
      sparse_coo_tensor(randint(kSize, {2, 3 * kSize}), ones(3 * kSize), {kSize, kSize}) +
      99 * sparse_eye(kSize);
  setrlimit(RLIMIT_AS, &small);
  EXPECT_ERROR(factorize(a), "MB of memory; conjugate_gradient and gmres");
  setrlimit(RLIMIT_AS, &before);
}

}  // namespace
}  // namespace lacuna
