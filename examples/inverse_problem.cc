// Recovers how well each cell of a plate conducts, from the voltages that known currents cause. The
// voltages solve a sparse system, and the misfit is differentiated through that solve.

#include <iostream>

#include "examples/support/picture.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kSide = 32;
constexpr int64_t kCells = kSide * kSide;
constexpr double kNoise = 1e-3;
constexpr double kSmoothing = 1e-4;

// Every `step`-th cell of every `step`-th row.
Tensor spaced_cells(int64_t step) {
  return lc::arange(kCells)
      .view({kSide, kSide})
      .slice(0, step / 2, kSide, step)
      .slice(1, step / 2, kSide, step)
      .flatten();
}

// One row for each pair of neighbouring cells, which takes the difference between them.
Tensor differences() {
  const Tensor cells = lc::arange(kCells).view({kSide, kSide});
  const auto pick = [&](int64_t start, int64_t end) {
    const Tensor chosen =
        lc::cat({cells.slice(0, start, end).flatten(), cells.slice(1, start, end).flatten()});
    return lc::sparse_eye(kCells, lc::kDouble).index_select(0, chosen);
  };
  return (pick(1, kSide) - pick(0, kSide - 1)).to_sparse_csr();
}

struct Plate {
  // The voltage at each sensor, for a current that enters at each source in turn and leaves at the
  // rim.
  Tensor measure(const Tensor& log_conductivity) const {
    const Tensor conductance =
        lc::aggregate(steps.abs(), log_conductivity, lc::Reduce::kMean).exp();
    const Tensor system = lc::matmul(steps.t(), conductance.unsqueeze(1) * steps) + rim;
    const Tensor voltages = system.is_cpu()
                                ? lc::solve(system, currents, {.positive_definite = true})
                                : lc::conjugate_gradient(system, currents);
    return voltages.index_select(0, sensors);
  }

  Tensor steps = differences();
  Tensor rim = lc::sparse_diag(4 - steps.abs().sum(0));
  Tensor currents = lc::one_hot(spaced_cells(8), kCells).t().to(lc::kDouble);
  Tensor sensors = spaced_cells(3);
};

// A spot that conducts well, and one that conducts badly.
Tensor true_field() {
  const Tensor place = (lc::arange(kSide, lc::kDouble) + 0.5) / kSide;
  const auto spot = [&](double x, double y) {
    return (-((place - x).square() + (place.unsqueeze(1) - y).square()) / 0.03).exp();
  };
  return (1.5 * spot(0.3, 0.35) - 1.2 * spot(0.68, 0.66)).flatten();
}

void train(const examples::Flags& flags) {
  const Plate plate;
  const Tensor truth = true_field();
  const Tensor exact = plate.measure(truth);
  const Tensor measured = exact * (1 + kNoise * lc::randn_like(exact));

  lc::nn::Module model;
  const Tensor field = model.register_parameter("field", lc::zeros_like(truth));
  lc::optim::Adam optimizer({field}, {.lr = 0.03});
  examples::run_epochs(flags, model, optimizer, [&] {
    optimizer.zero_grad();
    const Tensor misfit = (plate.measure(field) / measured - 1).square().mean();
    const Tensor loss = misfit + kSmoothing * lc::matmul(plate.steps, field).square().sum();
    loss.backward();
    optimizer.step();
    return loss.item<double>();
  });

  examples::draw_fields(flags.text("out"), {{"true", truth.view({kSide, kSide})},
                                            {"recovered", field.view({kSide, kSide})}});
  std::cout << "wrote " << flags.text("out") << '\n'
            << "relative error: " << ((field - truth).norm() / truth.norm()).item<double>() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "inverse_problem",
      .summary =
          "Recovers a plate's conductivity from voltages, by differentiating through a sparse "
          "solve.",
      .own_flags = {{"out", "FILE", "inverse_problem.svg",
                     "draw the true and the recovered field there"}},
      .default_epochs = 200,
      .train = train,
  }
      .run(argc, argv);
}
