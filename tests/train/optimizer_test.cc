#include <cmath>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

// An optimizer beside its textbook update of one number, which has two numbers of state.
struct Method {
  friend std::ostream& operator<<(std::ostream& out, const Method& method) {
    return out << method.name;
  }

  const char* name;
  std::unique_ptr<optim::Optimizer> (*make)(const Tensor&);
  void (*update)(double& p, double g, double& m, double& v, int step);
};

template <class Optimizer, class Options>
std::unique_ptr<optim::Optimizer> make(const Tensor& parameter, const Options& options) {
  return std::make_unique<Optimizer>(std::vector{parameter}, options);
}

using optim::Adagrad, optim::AdagradOptions, optim::Adam, optim::AdamOptions, optim::SGD,
    optim::SGDOptions;

void update_as_adam(double& p, double g, double& m, double& v, int step) {
  m = 0.9 * m + 0.1 * g;
  v = 0.999 * v + 0.001 * g * g;
  p -= 0.1 * m / (1 - std::pow(0.9, step)) / (std::sqrt(v / (1 - std::pow(0.999, step))) + 1e-8);
}

const Method kMethods[] = {
    {"sgd", [](const Tensor& p) { return make<SGD>(p, SGDOptions{.lr = 0.1}); },
     [](double& p, double g, double&, double&, int) { p -= 0.1 * g; }},
    {"sgd_damped_with_decay",
     [](const Tensor& p) {
       return make<SGD>(
           p, SGDOptions{.lr = 0.1, .momentum = 0.9, .dampening = 0.2, .weight_decay = 0.3});
     },
     [](double& p, double g, double& m, double&, int step) {
       m = (step == 1 ? 1 : 0.8) * (g + 0.3 * p) + 0.9 * m;
       p -= 0.1 * m;
     }},
    {"sgd_nesterov",
     [](const Tensor& p) {
       return make<SGD>(p, SGDOptions{.lr = 0.1, .momentum = 0.5, .nesterov = true});
     },
     [](double& p, double g, double& m, double&, int) {
       m = g + 0.5 * m;
       p -= 0.1 * (g + 0.5 * m);
     }},
    {"adagrad",
     [](const Tensor& p) {
       return make<Adagrad>(
           p, AdagradOptions{.lr = 0.1, .lr_decay = 0.2, .initial_accumulator_value = 1});
     },
     [](double& p, double g, double&, double& v, int step) {
       v += g * g;
       p -= 0.1 / (1 + 0.2 * (step - 1)) * g / (std::sqrt(1 + v) + 1e-10);
     }},
    {"adam",
     [](const Tensor& p) { return make<Adam>(p, AdamOptions{.lr = 0.1, .weight_decay = 0.01}); },
     [](double& p, double g, double& m, double& v, int step) {
       update_as_adam(p, g + 0.01 * p, m, v, step);
     }},
    {"adamw",
     [](const Tensor& p) {
       return make<optim::AdamW>(p, optim::AdamWOptions{.lr = 0.1, .weight_decay = 0.2});
     },
     [](double& p, double g, double& m, double& v, int step) {
       p *= 1 - 0.1 * 0.2;
       update_as_adam(p, g, m, v, step);
     }},
    {"rmsprop",
     [](const Tensor& p) {
       return make<optim::RMSprop>(p, optim::RMSpropOptions{.momentum = 0.5});
     },
     [](double& p, double g, double& m, double& v, int) {
       v = 0.99 * v + 0.01 * g * g;
       m = 0.5 * m + g / (std::sqrt(v) + 1e-8);
       p -= 0.01 * m;
     }},
};

class Optimizers : public testing::TestWithParam<Method> {
 protected:
  // Takes steps with gradients from `draw`, beside the textbook's on the stored numbers.
  static void follow(const Tensor& parameter, const std::function<Tensor()>& draw,
                     double tolerance) {
    const auto stored = [&](const Tensor& x) {
      return numbers(parameter.is_sparse() ? x.values() : x);
    };
    const auto optimizer = GetParam().make(parameter.requires_grad_());
    Numbers p = stored(parameter);
    Numbers m(p.size());
    Numbers v(p.size());
    for (int step = 1; step <= 8; ++step) {
      const Tensor grad = draw();
      optimizer->zero_grad();
      parameter.backward(grad);
      optimizer->step();
      const Numbers g = stored(grad);
      for (size_t i = 0; i < p.size(); ++i) GetParam().update(p[i], g[i], m[i], v[i], step);
    }
    EXPECT_TRUE(near(stored(parameter), p, tolerance));
  }
};
INSTANTIATE_TEST_SUITE_P(, Optimizers, testing::ValuesIn(kMethods), AsPrinted());

TEST_P(Optimizers, FollowTheTextbookWithDenseAndSparseGradients) {
  for (const auto& [dtype, tolerance] : {std::pair{kDouble, 1e-12}, {kFloat, 1e-4}}) {
    for (const int64_t width : {1, 37}) {
      const Tensor start = (rand({400, width}) + 3).to(dtype);
      const auto rows = [&] {
        return sparse_coo_tensor(randint(400, {1, 150}), randn({150, width}), start.sizes(),
                                 start.dtype());
      };
      follow(start.clone(), rows, tolerance);
      follow(start.clone(), [&] { return rows().to_dense(); }, tolerance);
      follow(scattered(start), rows, tolerance);
    }
  }
}

// Each step starts from the rounded weights, and must end at a neighbour of the textbook's result.
TEST_P(Optimizers, RoundEachStepOfAHalfTypeWithoutBias) {
  for (const auto& [dtype, spacing] : {std::pair{kHalf, 0x1p-10}, {kBFloat16, 0x1p-7}}) {
    const Tensor parameter = (rand({100, 37}) * 2 - 1).to(dtype).requires_grad_();
    const auto optimizer = GetParam().make(parameter);
    Numbers m(parameter.numel());
    Numbers v(m.size());
    for (int step = 1; step <= 6; ++step) {
      const Tensor grad =
          sparse_coo_tensor(randint(100, {1, 150}), randn({150, 37}), parameter.sizes(), dtype);
      Numbers p = numbers(parameter);
      const Numbers g = numbers(grad);
      for (size_t i = 0; i < p.size(); ++i) GetParam().update(p[i], g[i], m[i], v[i], step);
      parameter.mutable_grad() = step % 2 ? grad : grad.to_dense();
      optimizer->step();

      const Tensor expected = tensor(p, kDouble);
      const Tensor errors =
          (parameter.detach().flatten() - expected) / (spacing * expected.abs() + 1e-6);
      EXPECT_LT(errors.abs().max().item<double>(), 1) << dtype;
      EXPECT_LT(errors.mean().abs().item<double>(), 0.03) << dtype;
    }
  }
}

TEST(Optimizer, StepsBelowTheSpacingOfAHalfTypeAddUp) {
  const auto mean_after = [](const Tensor& p, optim::Optimizer&& optimizer) {
    p.mutable_grad() = ones_like(p);
    for (int step = 0; step < 500; ++step) optimizer.step();
    return p.detach().to(kDouble).mean().item<double>();
  };
  const Tensor p = ones(1000, dtype(kBFloat16).requires_grad(true));
  EXPECT_NEAR(mean_after(p, Adam({p})), 0.5, 0.01);
  const Tensor subnormal = zeros(1000, dtype(kHalf).requires_grad(true));
  EXPECT_NEAR(mean_after(subnormal, SGD({subnormal}, {.lr = 1e-8})), -5e-6, 1e-7);
  const Tensor still =
      tensor({HUGE_VAL, -65504.0, 0.0, 6e-8, 0.1}, dtype(kHalf).requires_grad(true));
  const Tensor before = still.detach().clone();
  mean_after(still, SGD({still}, {.lr = 0}));
  EXPECT_TRUE(equal(still, before));
}

TEST_P(Optimizers, FollowTheTextbookWithSparseParameters) {
  for (const Layout layout : kSparseLayouts) {
    const Tensor parameter = in_layout(skewed_matrix(20, 30, 100), layout);
    follow(parameter, [&] { return randn_like(parameter); }, 1e-12);
  }
}

TEST(Optimizer, DecayAndMomentsReachRowsWithoutAGradient) {
  const auto train = [](optim::Optimizer&& optimizer, const std::vector<int>& rows) {
    const Tensor table = optimizer.parameters()[0];
    for (const int row : rows) {
      optimizer.zero_grad();
      embedding(table, tensor(row)).backward();
      optimizer.step();
    }
    return table.flatten();
  };
  const auto table = [] { return ones({3, 1}, requires_grad()); };
  EXPECT_TRUE(holds(train(SGD({table()}, {.lr = 0.1, .weight_decay = 0.5}), {0}),
                    {0.85, 0.95, 0.95}, 1e-6));
  EXPECT_TRUE(holds(train(Adam({table()}, {.lr = 0.1}), {0, 1}), {0.83299, 0.92559, 1}, 1e-5));
  EXPECT_TRUE(
      holds(train(optim::LazyAdam({table()}, {.lr = 0.1}), {0, 1}), {0.9, 0.92559, 1}, 1e-5));
}

TEST(Optimizer, TrainsASparseParameterOnItsPattern) {
  for (const Layout layout : kSparseLayouts) {
    const Tensor a = leaf({{1, 0}, {2, 3}}, layout);
    Adam optimizer({a}, {.lr = 0.1});
    matmul(a, tensor({4, 5}, kDouble)).sum().backward();
    optimizer.step();
    EXPECT_TRUE(holds(a, {{0.9, 0}, {1.9, 2.9}}, 1e-8));
  }
}

TEST(LazyAdam, LeavesRowsOfZerosAloneHoweverTheyAreStored) {
  const Tensor grad = sparse_coo_tensor(tensor({{0, 1}}), tensor({{1.0, 0.0}, {0.0, 0.0}}), {3, 2});
  for (const Tensor& stored : {grad, grad.to_dense()}) {
    const Tensor table = ones({3, 2}, requires_grad());
    table.backward(stored);
    optim::LazyAdam({table}, {.lr = 0.1, .weight_decay = 0.5}).step();
    EXPECT_TRUE(holds(table, {{0.9, 0.9}, {1, 1}, {1, 1}}, 1e-6));
  }
  const Tensor a = leaf({{1, 1}}, kSparseCsr);
  a.backward(tensor({{0.0, 1.0}}));
  optim::LazyAdam({a}, {.lr = 0.1, .weight_decay = 0.5}).step();
  EXPECT_TRUE(holds(a, {{1, 0.9}}, 1e-6));
}

TEST(Adagrad, RowWiseKeepsOneSumForEachRow) {
  for (const double decay : {0.0, 0.1}) {
    for (const bool is_dense : {false, true}) {
      const Tensor table = randn({9, 5}, kDouble).requires_grad_();
      Adagrad optimizer({table}, {.lr = 0.1, .weight_decay = decay, .row_wise = true});
      Tensor expected = table.detach().clone();
      Tensor sums = zeros({9, 1}, kDouble);
      for (int step = 0; step < 50; ++step) {
        const Tensor grad = sparse_coo_tensor(randint(9, {1, 3}), randn({3, 5}, kDouble), {9, 5});
        table.mutable_grad() = is_dense ? grad.to_dense() : grad;
        optimizer.step();
        const Tensor g = grad + decay * expected;
        sums = sums + g.square().mean(1, true);
        expected = expected - 0.1 * g / (sums.sqrt() + 1e-10);
      }
      EXPECT_TRUE(near(table, expected));
      EXPECT_TRUE(near(optimizer.state_dict().at("0.sum"), sums.flatten()));
    }
  }
}

TEST(Optimizer, StateDoesNotGrowWithSparseStepsAndIsFloatForHalves) {
  const Tensor table = ones({100, 2}, dtype(kHalf).requires_grad(true));
  SGD optimizer({table}, {.lr = 1e-3, .momentum = 0.9});
  for (int step = 0; step < 1000; ++step) {
    optimizer.zero_grad();
    embedding(table, randint(100, 8)).sum().backward();
    optimizer.step();
  }
  const Tensor velocity = optimizer.state_dict().at("0.momentum_buffer");
  EXPECT_EQ(velocity.sizes(), table.sizes());
  EXPECT_EQ(velocity.dtype(), kFloat);
}

TEST(Optimizer, GroupsHaveTheirOwnOptions) {
  const Tensor a = leaf({1});
  const Tensor b = leaf({1});
  SGD optimizer({a}, {.lr = 0.1});
  optimizer.add_param_group({b}, {.lr = 0.5, .weight_decay = 0.2});
  (a + b).backward();
  optimizer.step();
  EXPECT_TRUE(holds(cat({a, b}), {0.9, 0.4}, 1e-15));
  EXPECT_ERROR(optimizer.add_param_group({a}, {}), "the same tensor");
}

TEST(Clipping, SeesTheSumOfRepeatedLookups) {
  const auto looked_up = [] {
    Tensor table = ones({3, 1}, requires_grad());
    embedding(table, tensor({0, 1, 0, 1, 0, 1, 1})).sum().backward();
    return table;
  };
  const Tensor by_norm = looked_up();
  const Tensor by_value = looked_up();
  EXPECT_EQ(clip_grad_norm_({by_norm, leaf({1})}, 1), 5);
  clip_grad_value_({by_value}, 1);
  EXPECT_TRUE(holds(by_norm.grad(), {{0.6}, {0.8}, {0}}, 1e-6));
  EXPECT_TRUE(holds(by_value.grad(), {{1}, {1}, {0}}));

  by_norm.grad().mul_(1e30);
  clip_grad_norm_({by_norm}, 1);
  EXPECT_TRUE(holds(by_norm.grad(), {{0.6}, {0.8}, {0}}, 1e-6));
}

TEST(Optimizer, AStepCountsAsAWrite) {
  const Tensor x = leaf({2});
  const Tensor loss = x * x;
  loss.backward({}, /*retain_graph=*/true);
  SGD({x}).step();
  EXPECT_ERROR(loss.backward(), "changed in place");
}

TEST(Optimizer, RefusesBadParametersAndOptions) {
  const Tensor x = leaf({1});
  EXPECT_ERROR(SGD({x * 2}), "parameter 0 is the result of mul");
  EXPECT_ERROR(SGD({x, x}), "parameters 0 and 1 are the same tensor");
  EXPECT_ERROR(Adagrad({x}, {.lr = -1}), "Adagrad: lr must be");
  EXPECT_ERROR(Adam({x}, {.betas = {0.9, 1}}), "the second beta");
}

}  // namespace
}  // namespace lacuna
