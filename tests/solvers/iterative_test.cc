#include <cmath>
#include <numbers>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/testing.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

Tensor convection(int64_t side) {
  const Tensor a = poisson_matrix({side, side});
  return a + 0.4 * (a.triu() - a.tril());
}

TEST(Gmres, SolvesUnsymmetricSystemsAcrossRestarts) {
  const Tensor a = convection(6);
  const Tensor truth = randn({36, 2}, kDouble) * tensor({1, 0});
  EXPECT_TRUE(near(gmres(a, matmul(a, truth), {.restart = 9}), truth, 1e-9));
  EXPECT_TRUE(near(gmres(a.to(kFloat), matmul(a, truth).to(kFloat)), truth, 1e-4));
  EXPECT_TRUE(holds(gmres(leaf({{0, 1e-30}, {2, 0}}, kSparseCsr), tensor({3e-30, 8.0}, kDouble)),
                    {4, 3}, 1e-12));
  EXPECT_ERROR(gmres(a, truth, {.max_iterations = 2}), "not converged after 2");
  EXPECT_ERROR(gmres(leaf({{1, 1}, {1, 1}}), tensor({1, 2}, kDouble)), "singular");
}

TEST(IncompleteLu, SavesIterationsInBothPasses) {
  const Tensor b = randn(100, kDouble).requires_grad_();
  const Tensor symmetric = poisson_matrix({10, 10});
  EXPECT_ERROR(conjugate_gradient(symmetric, b, {.max_iterations = 20}), "not converged");
  EXPECT_TRUE(near(
      matmul(symmetric,
             conjugate_gradient(
                 symmetric, b, {.max_iterations = 20, .preconditioner = incomplete_lu(symmetric)})),
      b));

  // A tridiagonal matrix has no fill, so its factors are exact, and so must their transposes be.
  const Tensor line = poisson_matrix(100);
  const Tensor a = line - 0.4 * line.triu(1);
  const Tensor x = gmres(a, b, {.max_iterations = 2, .preconditioner = incomplete_lu(a)});
  EXPECT_TRUE(near(matmul(a.t(), autograd::grad({x.sum()}, {b})[0]), ones_like(b), 1e-5));
  EXPECT_ERROR(incomplete_lu(leaf({{0, 1}, {1, 1}}, kSparseCsr)), "row 0 is zero or not stored");
}

// Kershaw's matrix is positive definite, but its incomplete factorisation has a negative pivot.
TEST(IncompleteLu, StaysPositiveDefinite) {
  const Tensor a = leaf({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}}, kSparseCsr);
  EXPECT_GT(std::get<0>(eigh(incomplete_lu(a)(eye(4, kDouble))))[0].item<double>(), 0);
}

TEST(Operators, GiveTheGradientsOfTheirMatrices) {
  const Tensor d = (rand({9, 1}, kDouble) + 1).requires_grad_();
  const Tensor b = randn(9, kDouble).requires_grad_();
  for (const bool is_symmetric : {false, true}) {
    const Tensor a = is_symmetric ? poisson_matrix({3, 3}) : convection(3);
    const LinearOperator f = [&](const Tensor& x) { return matmul(a, x) + d * x; };
    const Tensor x = is_symmetric ? conjugate_gradient(f, b) : gmres(f, b);
    const Tensor expected = matmul(inverse(a + diag(d.flatten())), b);
    EXPECT_TRUE(near(x, expected));
    for (const Tensor& input : {d, b})
      EXPECT_TRUE(near(autograd::grad({x.sin().sum()}, {input}, {}, true)[0],
                       autograd::grad({expected.sin().sum()}, {input}, {}, true)[0]));
    EXPECT_ERROR(autograd::grad({x.sum()}, {d}, {}, true, true), "no second derivative");
    d.detach().add_(1);
    EXPECT_ERROR(x.sum().backward(), "has changed since the solve");
  }
  EXPECT_ERROR(gmres([](const Tensor& x) { return x.t(); }, b), "turned shape [9, 1] into [1, 9]");
}

TEST(Lobpcg, FindsBothEndsOfAKnownSpectrum) {
  const Tensor a = poisson_matrix(40);
  const Tensor exact = 2 - 2 * (arange(1, 41, kDouble) * std::numbers::pi / 41).cos();
  const auto [low, vectors] = lobpcg(a, 3, {.largest = false, .preconditioner = incomplete_lu(a)});
  EXPECT_TRUE(near(low, exact.slice(0, 0, 3), 1e-12));
  EXPECT_TRUE(near(matmul(a, vectors), vectors * low));
  EXPECT_TRUE(near(matmul(vectors.t(), vectors), eye(3, kDouble)));
  EXPECT_TRUE(near(std::get<0>(lobpcg(a.to(kFloat), 2)), exact.flip(0).slice(0, 0, 2), 1e-6));
  EXPECT_TRUE(holds(std::get<0>(lobpcg(sparse_eye(40), 2)), {1, 1}, 1e-6));
  for (const double scale : {1e-200, 1e200})
    EXPECT_TRUE(near(std::get<0>(lobpcg(a * scale, 1)) / scale, exact.slice(0, -1), 1e-12));
  EXPECT_ERROR(lobpcg(a, 2, {.max_iterations = 1}), "not converged");
  EXPECT_ERROR(lobpcg(convection(3), 1), "not symmetric");
}

TEST(Lobpcg, HasTheGradientOfTheDenseDecompositionAtItsEntries) {
  const Tensor a = (poisson_matrix({5, 6}) + sparse_diag(3 * randn(30, kDouble))).requires_grad_();
  const auto [all_values, all_vectors] = eigh(a.to_dense());
  const Tensor weights = randn({30, 2}, kDouble);
  const auto slope = [&](const Tensor& values, const Tensor& vectors) {
    return autograd::grad({values.sin().sum() + (vectors * weights).sum()}, {a}, {}, true)[0];
  };
  EXPECT_TRUE(near(std::apply(slope, lobpcg(a, 2, {.largest = false})),
                   slope(all_values.slice(0, 0, 2), all_vectors.slice(1, 0, 2)), 1e-6));
  EXPECT_TRUE(near(std::apply(slope, lobpcg(a, 2)),
                   slope(all_values.flip(0).slice(0, 0, 2), all_vectors.flip(1).slice(1, 0, 2)),
                   1e-6));
}

TEST(DenseDecompositions, HaveTheirDefiningProperties) {
  const Tensor square = randn({2, 5, 5}, kDouble);
  const Tensor a = matmul(square, square.transpose(1, 2)) + eye(5);
  const Tensor lower = cholesky(a);
  const auto [values, vectors] = eigh(a);
  EXPECT_TRUE(near(matmul(lower.tril(), cholesky(a, /*upper=*/true)), a));
  EXPECT_TRUE(near(matmul(vectors * values.unsqueeze(1), vectors.transpose(1, 2)), a));
  EXPECT_TRUE(near(logdet(a), values.log().sum(1)));
  EXPECT_TRUE(near(matmul(square, solve(square, a[0])), a[0].expand({2, 5, 5})));
  EXPECT_TRUE(
      holds(logdet(tensor({{{0, 1}, {1, 0}}, {{1, 1}, {1, 1}}}, kFloat)), {NAN, -HUGE_VALF}));
  EXPECT_TRUE(
      holds(inverse(tensor({{1e-30, 0.0}, {0.0, 1e30}})), {{1e30, 0.0}, {0.0, 1e-30}}, 1e-6));
  EXPECT_ERROR(inverse(stack({eye(2), ones({2, 2})})), "matrix 1 of the batch is singular");
  EXPECT_ERROR(cholesky(-eye(2)), "not positive definite");
  EXPECT_ERROR(eigh(square), "not symmetric");

  const Tensor identity = eye(3).requires_grad_();
  EXPECT_TRUE(
      near(autograd::grad({std::get<0>(eigh(identity)).sum()}, {identity})[0], eye(3), 1e-6));
}

TEST(DenseDecompositions, PassGradientChecksOfBothOrders) {
  const auto all = [](const std::vector<Tensor>& x) {
    const Tensor a = matmul(x[0], x[0].transpose(1, 2)) + eye(3);
    const auto [values, vectors] = eigh(a);
    return cat({cholesky(a).flatten(), inverse(x[0] + 4 * eye(3)).flatten(), logdet(a),
                values.flatten(), vectors.flatten(), solve(a.tril(), x[1]).flatten()});
  };
  const std::vector inputs = {randn({2, 3, 3}, kDouble).requires_grad_(),
                              randn(3, kDouble).requires_grad_()};
  EXPECT_TRUE(autograd::gradcheck(all, inputs));
  EXPECT_TRUE(autograd::gradgradcheck(all, inputs, {.fast_mode = true}));
}

Tensor rosenbrock(const Tensor& x) {
  return (100 * (x.slice(0, 1) - x.slice(0, 0, -1).square()).square() +
          (1 - x.slice(0, 0, -1)).square())
      .sum();
}

TEST(Lbfgs, MinimisesRosenbrocksFunctionAndResumes) {
  const Tensor x = tensor({-1.2, 1.0}, kDouble).requires_grad_();
  int evaluations = 0;
  const auto closure = [&] {
    ++evaluations;
    const Tensor loss = rosenbrock(x);
    loss.backward();
    return loss;
  };
  optim::LBFGS first({x}, {.max_iter = 10});
  EXPECT_TRUE(holds(first.step(closure), 24.2, 1e-12));
  optim::LBFGS second({x}, {.max_iter = 100, .tolerance_change = 1e-16});
  second.load_state_dict(first.state_dict());
  EXPECT_TRUE(equal(second.state_dict().at("history"), first.state_dict().at("history")));
  second.step(closure);
  EXPECT_TRUE(holds(x, {1, 1}, 1e-6));
  EXPECT_LT(evaluations, 70);
}

TEST(Lbfgs, TakesSparseParametersAndBacksAwayFromNaN) {
  const Tensor a = leaf({{5, 0}, {0, 0.2}}, kSparseCsr);
  const Tensor table = ones({3, 1}).requires_grad_();
  optim::LBFGS optimizer({a, table}, {.lr = 50, .max_iter = 60, .max_eval = 400});
  int calls_left = 1000;
  const auto closure = [&] {
    if (--calls_left < 0) fail("closure", "enough");
    const Tensor loss =
        (a.values() - a.values().log()).sum() + (embedding(table, tensor({1})) - 4).square().sum();
    loss.backward();
    return loss;
  };
  calls_left = 2;
  EXPECT_ERROR(optimizer.step(closure), "enough");
  EXPECT_TRUE(holds(a, {{5.0, 0.0}, {0.0, 0.2}}, 1e-7));
  calls_left = 1000;
  optimizer.step(closure);
  EXPECT_TRUE(holds(a, {{1, 0}, {0, 1}}, 1e-3));
  EXPECT_TRUE(holds(table, {{1}, {4}, {1}}, 1e-3));
}

}  // namespace
}  // namespace lacuna
