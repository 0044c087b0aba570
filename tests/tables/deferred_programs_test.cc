// Random programs give the same weights and states with deferred updates as with dense ones.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/samples.h"
#include "tests/support/twins.h"

namespace lacuna {
namespace {

// Numbers in [0, 1), from which options are made.
using Draws = std::array<double, 4>;

double between(double low, double high, double draw) { return low * std::pow(high / low, draw); }

struct Method {
  friend std::ostream& operator<<(std::ostream& out, const Method& method) {
    return out << method.name;
  }

  const char* name;
  std::function<OptimizerMaker(const Draws&)> make;
  std::function<void(optim::Optimizer&, const Draws&)> change;
};

template <class OptionsOf>
Method method(const char* name, OptionsOf options_of) {
  using Kind = optim::OptimizerOf<decltype(options_of(Draws()))>;
  return {name, [=](const Draws& draws) { return maker<Kind>(options_of(draws)); },
          [=](optim::Optimizer& optimizer, const Draws& draws) {
            static_cast<Kind&>(optimizer).options() = options_of(draws);
          }};
}

template <class Options>
Options adam_options(const Draws& u, double weight_decay) {
  return {.lr = between(1e-4, 1e-2, u[0]),
          .betas = {u[1] < 0.7 ? 0.9 : u[1] - 0.2, 1 - between(0.001, 0.05, u[2])},
          .eps = u[3] < 0.8 ? 1e-8 : between(1e-12, 1e-4, 5 * (u[3] - 0.8)),
          .weight_decay = weight_decay};
}

std::vector<Method> deferring_methods() {
  using namespace optim;
  return {
      method("Adam", [](const Draws& u) { return adam_options<AdamOptions>(u, 0); }),
      method("AdamW", [](const Draws& u) { return adam_options<AdamWOptions>(u, u[1] / 20); }),
      method("Decay",
             [](const Draws& u) {
               return SGDOptions{.lr = between(1e-3, 0.1, u[0]), .weight_decay = 0.01 + u[1] / 20};
             }),
      method("Momentum",
             [](const Draws& u) {
               return SGDOptions{.lr = between(1e-3, 0.1, u[0]),
                                 .momentum = 1 - between(0.02, 0.5, u[1]),
                                 .dampening = u[3] < 0.5 ? 0 : 0.3,
                                 .weight_decay = u[2] < 0.5 ? 0 : u[2] / 20,
                                 .nesterov = u[3] < 0.25};
             }),
      method("RMSprop",
             [](const Draws& u) {
               return RMSpropOptions{.lr = between(1e-4, 1e-2, u[0]),
                                     .alpha = 1 - between(0.001, 0.05, u[1]),
                                     .momentum = u[2] < 0.4 ? 0 : 0.9 * u[2],
                                     .centered = u[3] < 0.5};
             }),
  };
}

class RandomProgram {
 public:
  RandomProgram(const Method& chosen, DType dtype, int seed, int64_t rows)
      : method_(chosen), engine_(seed), twins_(chosen.make(draws()), dtype, rows) {}

  // Returns the largest error of a weight, relative to 1 + its size.
  double run(int actions, int64_t longest_gap) {
    for (int i = 0; i < actions; ++i) {
      const double choice = uniform();
      if (choice < 0.45) {
        train();
      } else if (choice < 0.65) {
        idle(std::llround(
            between(1, static_cast<double>(std::min<int64_t>(longest_gap, 2000)), uniform())));
      } else if (choice < 0.8) {
        const Tensor picks = randint(Twins::kUsed, 3);
        compare(embedding(twins_.table, twins_.used.index_select(0, picks)),
                embedding(twins_.twin, picks));
      } else if (choice < 0.92) {
        const Draws changed = draws();
        method_.change(*twins_.optimizer, changed);
        method_.change(*twins_.dense_optimizer, changed);
      } else {
        choice < 0.96 ? read_all() : save_and_load();
      }
    }
    idle(longest_gap);
    train();
    read_all();
    return worst_;
  }

 private:
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  Draws draws() { return {uniform(), uniform(), uniform(), uniform()}; }

  // Each row has gradients of its own size, from 1e-12 to 1.
  void train() {
    const Tensor picks = randint(Twins::kUsed, 4);
    const Tensor sizes = (picks.to(kDouble) * -std::log(1e12) / (Twins::kUsed - 1)).exp();
    const Tensor gradient = randn({4, Twins::kWidth}, kDouble) * sizes.unsqueeze(1);
    twins_.backward(picks, gradient.to(twins_.table.dtype()));
    if (uniform() < 0.3) twins_.table.grad();  // which makes it a sparse tensor
    twins_.step();
  }

  // The steps have a gradient of zero for one row, and a rate that changes in each.
  void idle(int64_t steps) {
    twins_.backward(tensor({0}), zeros({1, Twins::kWidth}, twins_.table.dtype()));
    const double rate = twins_.optimizer->lr();
    for (int64_t i = steps - 1; i >= 0; --i) {
      for (const auto* each : {&twins_.optimizer, &twins_.dense_optimizer})
        (*each)->set_lr(rate * (1 + std::sin(static_cast<double>(i) / 7) / 2));
      twins_.step();
    }
  }

  void read_all() {
    compare(twins_.table.clone().index_select(0, twins_.used), twins_.twin);
    const StateDict expected = twins_.dense_optimizer->state_dict();
    for (const auto& [name, state] : twins_.optimizer->state_dict()) {
      if (state.dim() < 2) continue;
      // An element of a moment can be a sum that cancels, so it is measured against its row.
      const Tensor wanted = expected.at(name).to(kDouble);
      const Tensor scale = wanted.abs().amax(1, true) + 1e-30;
      EXPECT_TRUE(near(state.index_select(0, twins_.used) / scale, wanted / scale,
                       state.dtype() == kFloat ? 1e-3 : 1e-10))
          << name;
    }
  }

  void save_and_load() const {
    io::Checkpoint run;
    run.add("table", twins_.table).add("optimizer", *twins_.optimizer);
    run.save(testing::TempDir() + "deferred");
    run.load(testing::TempDir() + "deferred");
  }

  void compare(const Tensor& actual, const Tensor& expected) {
    const auto error = ((actual - expected).abs() / (1 + expected.abs())).amax().item<double>();
    if (!(error <= worst_)) worst_ = error;
  }

  const Method& method_;
  std::mt19937_64 engine_;
  Twins twins_;
  double worst_ = 0;
};

class DeferredUpdates : public testing::TestWithParam<Method> {};

INSTANTIATE_TEST_SUITE_P(, DeferredUpdates, testing::ValuesIn(deferring_methods()), AsPrinted());

TEST_P(DeferredUpdates, AgreeWithADenseTwin) {
  const bool is_slow = kIsSanitized || default_device().is_cuda() || std::getenv("LACUNA_MAX_ISA");
  for (const DType dtype : {kFloat, kDouble}) {
    double worst = 0;
    for (int seed = 0; seed < (is_slow ? 1 : 6); ++seed) {
      // A larger table keeps more gaps before it settles all rows.
      RandomProgram program(GetParam(), dtype, seed, is_slow ? 1200 : 40'000);
      const int64_t longest_gap = seed > 0 ? 500 : dtype == kFloat ? 100'000 : 10'000;
      const double error = program.run(60, is_slow ? 70 : longest_gap);
      EXPECT_LT(error, dtype == kFloat ? 2e-5 : 1e-13) << "seed " << seed;
      worst = std::max(worst, error);
    }
    RecordProperty(to_text("worst_error_in_", dtype), to_text(worst));
  }
}

// The bias corrections change fastest in the first steps, and the series is then at its longest.
TEST(DeferredAdam, IsExactFromTheFirstStepForAnyBetas) {
  for (const auto& betas : std::vector<std::tuple<double, double>>{
           {0.9, 0.999}, {0.9, 0.95}, {0.99, 0.999}, {0.9, 0.82}, {0, 0.9}, {0.95, 0.5}}) {
    const Twins twins(maker<optim::AdamW>(optim::AdamWOptions{.lr = 0.01, .betas = betas}), kDouble,
                      default_device().is_cuda() ? 1200 : 20'000);
    const Tensor sizes = (arange(Twins::kUsed, kDouble) * -2.5).exp().unsqueeze(1);
    twins.backward(arange(Twins::kUsed), randn({Twins::kUsed, Twins::kWidth}, kDouble) * sizes);
    twins.step();
    twins.backward(tensor({0}), ones({1, Twins::kWidth}, kDouble));
    for (int i = 0; i < (default_device().is_cuda() ? 8 : 300); ++i) twins.step();
    EXPECT_TRUE(near(embedding(twins.table, twins.used), twins.twin, 1e-12)) << std::get<1>(betas);
  }
}

}  // namespace
}  // namespace lacuna
