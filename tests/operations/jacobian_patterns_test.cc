#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "tests/operations/cases.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using autograd::UnaryFunction;

Tensor dense_jacobian(const UnaryFunction& f, const Tensor& x) {
  return autograd::jacobian([&](const std::vector<Tensor>& v) { return f(v[0]).flatten(); },
                            {x})[0];
}

// Each stage takes its arguments from random elements of the last result.
UnaryFunction random_program(const std::vector<table::Case>& cases, std::mt19937_64& choices) {
  UnaryFunction program = std::identity();
  for (int stage = 0; stage < 3;) {
    const table::Case& op = cases[choices() % cases.size()];
    if (op.traits & table::kRandom) continue;
    std::vector<Tensor> picks;
    picks.reserve(op.arguments.size());
    for (const table::Argument& argument : op.arguments)
      picks.push_back(randint(1000, argument.sizes));
    program = [program, op, picks](const Tensor& x) {
      const Tensor pool = program(x).flatten().to(x.device(), kDouble);
      std::vector<Tensor> arguments;
      arguments.reserve(picks.size());
      for (const Tensor& pick : picks)
        arguments.push_back((pool.tanh().index({pick % pool.numel()}) + pick / 700.0).sigmoid() *
                            0.9);
      return op(arguments).to_dense();
    };
    ++stage;
  }
  return program;
}

// Where terms cancel exactly, as in the gradient of a softmax's sum, either side may be left with
// rounding.
TEST(Detection, FindsThePatternsOfRandomPrograms) {
  const std::vector cases = table::dense_cases();
  const int programs = default_device().is_cpu() ? 300 : 10;
  std::mt19937_64 choices(programs);
  int identical = 0;
  for (int trial = 0; trial < programs; ++trial) {
    const UnaryFunction f = random_program(cases, choices);
    const Tensor x = randn(40, kDouble);
    const Tensor expected = dense_jacobian(f, x);
    const Tensor found = autograd::sparse_jacobian(f, x);
    ASSERT_TRUE(near(found, expected, 1e-12)) << trial;
    identical += equal(ones_like(found, kBool).to_dense(), expected != 0);
  }
  EXPECT_GE(identical, programs * 9 / 10);
}

struct CountedDouble : autograd::Function<CountedDouble> {
  static Tensor forward(autograd::AutogradContext* /*ctx*/, const Tensor& x) { return 2 * x; }
  static std::vector<Tensor> backward(autograd::AutogradContext* /*ctx*/,
                                      const std::vector<Tensor>& grads) {
    ++passes;
    return {2 * grads[0].detach()};
  }

  static inline int passes = 0;
};

TEST(Detection, IsNotFooledByCancellationAndTakesFewPasses) {
  const int64_t n = default_device().is_cpu() ? 4096 : 64;
  const auto differences = [](const Tensor& x) {
    return CountedDouble::apply(x - x.roll(1, 0)) * 1e-200;
  };
  CountedDouble::passes = 0;
  EXPECT_EQ(autograd::jacobian_pattern(differences, zeros(n, kDouble)).nnz(), 2 * n);
  EXPECT_LE(CountedDouble::passes, 60);
}

Tensor arrow(const Tensor& x) {
  return cat({x.square().sum().view(1), (x.sin() * x[0]).slice(0, 1)});
}

TEST(Detection, TakesAnArrowheadFromBothSides) {
  const int64_t n = default_device().is_cpu() ? 20'000 : 100;
  int passes = 0;
  const auto counted = [&](const Tensor& x) {
    x.register_hook([&](const Tensor&) { ++passes; });
    return arrow(x);
  };
  const Tensor x = rand(n, kDouble) + 0.1;
  const Tensor found = autograd::sparse_jacobian(counted, x);
  EXPECT_EQ(found.nnz(), 3 * n - 2);
  EXPECT_TRUE(near(found.select(1, 0).slice(0, 1), x.sin().slice(0, 1)));
  EXPECT_TRUE(near(found[0], 2 * x));
  EXPECT_EQ(autograd::count_colors(found), 3);
  EXPECT_LT(passes, 200);

  const auto energy = [](const Tensor& y) { return (y.sin() * y[0]).sum(); };
  const Tensor hessian = autograd::sparse_hessian(energy, x);
  EXPECT_EQ(hessian.nnz(), 3 * n - 2);
  EXPECT_TRUE(near(hessian[0].slice(0, 1), x.cos().slice(0, 1)));
  EXPECT_EQ(autograd::count_colors(hessian, /*is_hessian=*/true), 2);
}

TEST(Detection, DoesWithoutProductsFromTheRightIfAFunctionHasNone) {
  const auto f = [](const Tensor& x) { return CountedDouble::apply(arrow(x)); };
  const Tensor x = randn(70, kDouble);
  EXPECT_TRUE(near(autograd::sparse_jacobian(f, x), dense_jacobian(f, x)));
}

TEST(Detection, KeepsAnInfiniteSlopeInItsPlaceAndRefusesNaN) {
  const auto root = [](const Tensor& x) { return x.sqrt(); };
  EXPECT_TRUE(holds(autograd::sparse_jacobian(root, tensor({4.0, 0.0, 1.0})).values(),
                    {0.25, HUGE_VALF, 0.5}));
  EXPECT_ERROR(autograd::jacobian_pattern(root, tensor({4.0, -1.0})), "element 1 is NaN");
}

TEST(StarColouring, RecoversRandomHessiansAndSavesColours) {
  for (int trial = 0; trial < (default_device().is_cpu() ? 60 : 3); ++trial) {
    const Tensor a = skewed_matrix(30, 30, 5 + 2 * trial);
    const auto energy = [&](const Tensor& x) { return dot(x.sin(), matmul(a, x.exp())); };
    const Tensor x = randn(30, kDouble);
    const Tensor expected =
        autograd::hessian([&](const std::vector<Tensor>& v) { return energy(v[0]); }, {x})[0][0];
    const Tensor pattern = autograd::hessian_pattern(energy, x);
    ASSERT_TRUE(equal(pattern.to_dense(), expected != 0)) << trial;
    ASSERT_TRUE(near(autograd::sparse_hessian(energy, x, pattern.to_sparse_csc()), expected))
        << trial;
  }
  const Tensor mesh = poisson_matrix({20, 20});
  EXPECT_LT(autograd::count_colors(mesh, true), autograd::count_colors(mesh));
}

TEST(ReusedPatterns, GrowWhenAReluOpens) {
  for (const double size : {1.0, 1e-10}) {
    const auto f = [size](const Tensor& x) { return 3 * x + size * x.roll(2, 0).relu(); };
    autograd::SparseJacobian jacobian(f);
    const Tensor closed = full(9, -1.0, kDouble);
    const Tensor open = closed.index_put({4}, 1);
    EXPECT_EQ(jacobian(closed).nnz(), 9);
    EXPECT_TRUE(near(jacobian(open), dense_jacobian(f, open), 0));
    EXPECT_EQ(jacobian(closed).nnz(), 10);
  }
}

}  // namespace
}  // namespace lacuna
