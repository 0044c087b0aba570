#include <gtest/gtest.h>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// The Laplacian of a square grid, to whose diagonal `grounding` is added.
Tensor grid_laplacian(int64_t side, double grounding) {
  const Tensor nodes = arange(side * side).view({side, side});
  const Tensor from = cat({nodes.slice(0, 1).flatten(), nodes.slice(1, 1).flatten()});
  const Tensor to = cat({nodes.slice(0, 0, -1).flatten(), nodes.slice(1, 0, -1).flatten()});
  const Tensor half =
      sparse_coo_tensor(stack({from, to}), ones(from.numel(), kDouble), {side * side, side * side});
  const Tensor links = half + half.t();
  return sparse_diag(links.sum(1) + grounding) - links;
}

class Solve : public testing::TestWithParam<Layout> {
 protected:
  static Tensor matrix(const TensorData& data) { return leaf(data, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, Solve, testing::Values(kStrided, kSparse, kSparseCsr, kSparseCsc),
                         AsPrinted());

TEST_P(Solve, HasTheAdjointsGradientOnThePattern) {
  const Tensor a = matrix({{1, 0}, {2, 3}});
  const Tensor b = tensor({1, 8}, kDouble);
  const Tensor y = solve(a.cpu(), b.cpu());
  y.sum().backward();
  EXPECT_TRUE(holds(y, {1, 2}, 1e-15));
  EXPECT_TRUE(
      holds(a.grad(), {{-1.0 / 3, a.is_sparse() ? 0 : -2.0 / 3}, {-1.0 / 3, -2.0 / 3}}, 1e-15));
  EXPECT_TRUE(holds(solve_triangular(a, b, {.upper = false}), {1, 2}, 1e-15));
}

TEST_P(Solve, SymmetricSolversGiveASymmetricGradient) {
  const Tensor a = matrix({{4, 1}, {1, 3}});
  const Tensor b = tensor({1, 8}, kDouble);
  for (const Tensor& y :
       {solve(a.cpu(), b.cpu(), {.positive_definite = true}), conjugate_gradient(a, b)}) {
    const Tensor grad = autograd::grad({y[0]}, {a})[0];
    EXPECT_TRUE(near(grad, grad.t()));
  }
}

TEST_P(Solve, ASingularMatrixIsAnError) {
  const Tensor b = ones(3, kDouble);
  const Tensor gap = matrix({{1, 0, 0}, {2, 0, 0}, {1, 1, 1}});
  EXPECT_ERROR(solve_triangular(gap, b, {.upper = false}), "row 1");
  EXPECT_ERROR(conjugate_gradient(gap + gap.t(), b), "row 1");
  EXPECT_ERROR(solve(gap.cpu(), b.cpu()), "singular");
  EXPECT_ERROR(solve(matrix({{1, 0, 0}, {0, 0, 0}, {0, 1, 1}}).cpu(), b.cpu()), "singular");

  const Tensor indefinite = matrix({{1, 3, 0}, {3, 2, 0}, {0, 0, 1}});
  EXPECT_ERROR(solve(indefinite.cpu(), b.cpu(), {.positive_definite = true}),
               "not positive definite");
  EXPECT_ERROR(conjugate_gradient(indefinite, b), "not positive definite");
}

TEST_P(Solve, ANearlyHiddenSingularityIsAnError) {
  const Tensor floating = in_layout(grid_laplacian(GetParam() == kStrided ? 6 : 30, 0), GetParam());
  const Tensor b = ones(floating.size(0), kDouble);
  EXPECT_ERROR(solve(floating.cpu(), b.cpu()), "singular");
  EXPECT_ERROR(solve(floating.cpu(), b.cpu(), {.positive_definite = true}), "solve: the matrix is");
  EXPECT_ERROR(conjugate_gradient(floating, b, {.max_iterations = 200}), "conjugate_gradient: ");
}

TEST_P(Solve, SymmetricSolversRefuseAnyOtherMatrix) {
  const Tensor b = ones(2, kDouble);
  for (const Tensor& a : {matrix({{2, 1}, {0, 2}}), matrix({{2e-20, 1e-20}, {1.001e-20, 2e-20}})}) {
    EXPECT_ERROR(conjugate_gradient(a, b), "not symmetric: entry [");
    EXPECT_ERROR(solve(a.cpu(), b.cpu(), {.positive_definite = true}), "not symmetric");
  }
  EXPECT_TRUE(
      holds(conjugate_gradient(matrix({{2.0, 1 + 4e-16}, {1.0, 2.0}}), 3 * b), {1, 1}, 1e-12));
}

TEST(Solves, AnIllConditionedSystemIsSoundInFloat) {
  const Tensor band = full(299, -1.0).to_sparse();
  const Tensor chain = diag(band, -1) + 2 * sparse_eye(300) + diag(band, 1);
  const Tensor load = arange(1, 301) / 300;
  EXPECT_TRUE(holds(conjugate_gradient(chain, load).narrow(0, 0, 2), {50.333, 100.663}, 2e-4));

  if (!load.is_cpu() || kIsSanitized) return;
  const Tensor band_160 = full(159, -1.0).to_sparse();
  const Tensor along = diag(band_160, -1) + 2 * sparse_eye(160) + diag(band_160, 1);
  const auto kronecker = [](const Tensor& a, const Tensor& b) {
    const Tensor places = (160 * a.indices().unsqueeze(2) + b.indices().unsqueeze(1)).flatten(1);
    return sparse_coo_tensor(places, (a.values().unsqueeze(1) * b.values()).flatten(),
                             {int64_t{160} * 160, int64_t{160} * 160});
  };
  const Tensor grid = kronecker(along, sparse_eye(160)) + kronecker(sparse_eye(160), along);
  const Tensor b = ones(int64_t{160} * 160);
  EXPECT_TRUE(near(conjugate_gradient(grid, b), solve(grid, b, {.positive_definite = true}), 1e-3));
}

TEST(Solves, DoNotDependOnTheScaleOfARow) {
  const Tensor a = grid_laplacian(6, 0.1);
  const Tensor truth = randn(36, kDouble);
  const Tensor scales = pow(10, randint(-40, 40, 36, kDouble));
  const Tensor scaled = (scales.unsqueeze(1) * a).cpu();
  // A row without load leaves only rounding errors to compare its residual with.
  const Tensor load = matmul(a, truth) * (scales < 1);
  const Tensor b = (scales * load).cpu().requires_grad_();
  const Tensor x = solve(scaled, b);
  EXPECT_TRUE(near(x, solve(a.cpu(), load.cpu())));
  EXPECT_TRUE(near(autograd::grad({x.sum()}, {b})[0] * scales.cpu(), solve(a.cpu(), ones_like(b))));

  const Tensor sides = cat({ones(18, kDouble), full(18, 1e-9, kDouble)});
  const Tensor symmetric = sides.unsqueeze(1) * a * sides;
  EXPECT_TRUE(near(conjugate_gradient(symmetric, sides * matmul(a, truth)) * sides, truth, 1e-6));
}

TEST(Solves, TakeColumnsOfAnyScaleInFloat) {
  const Tensor a = grid_laplacian(8, 0.1).to(kFloat);
  const Tensor truth = randn({64, 1});
  const Tensor scales = tensor({1e-30, 0.0, 1e30});
  const Tensor b = matmul(a, truth) * scales;
  for (const Tensor& x : {solve(a.cpu(), b.cpu()).to(a.device()), conjugate_gradient(a, b)}) {
    EXPECT_TRUE(near(x / where(scales == 0, 1, scales), truth * (scales != 0), 1e-4));
  }
}

TEST(Solves, ConjugateGradientsUseTheirPreconditionerAndTheirLimit) {
  const Tensor a = grid_laplacian(8, 0.1);
  const Tensor b = randn(64, kDouble);
  const auto exact = [&](const Tensor& r) { return solve(a.cpu(), r.cpu()).to(r.device()); };
  EXPECT_ERROR(conjugate_gradient(a, b, {.max_iterations = 2}), "not converged after 2 iterations");
  EXPECT_TRUE(
      near(matmul(a, conjugate_gradient(a, b, {.max_iterations = 2, .preconditioner = exact})), b));
}

TEST(Solves, RefuseWhatDoesNotFit) {
  const Tensor a = sparse_eye(2);
  EXPECT_ERROR(solve(ones({2, 3}).to_sparse(), ones(2)), "must be square");
  EXPECT_ERROR(solve_triangular(a, ones(3)), "right side of shape [3]");
  EXPECT_ERROR(conjugate_gradient(a, full(2, NAN)), "not finite");
  if (a.is_cuda()) {
    EXPECT_ERROR(solve(a, ones(2)), "use conjugate_gradient, gmres or solve_triangular");
  }
}

}  // namespace

}  // namespace lacuna
