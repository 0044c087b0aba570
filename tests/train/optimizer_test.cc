#include <cmath>
#include <memory>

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
       g += 0.01 * p;
       m = 0.9 * m + 0.1 * g;
       v = 0.999 * v + 0.001 * g * g;
       p -= 0.1 * m / (1 - std::pow(0.9, step)) /
            (std::sqrt(v / (1 - std::pow(0.999, step))) + 1e-8);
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
  for (const auto& [dtype, tolerance] :
       {std::pair{kDouble, 1e-12}, {kFloat, 1e-4}, {kHalf, 2e-2}}) {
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
