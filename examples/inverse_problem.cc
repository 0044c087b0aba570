// Recovers how well each cell of a plate conducts, from the voltages that known currents cause. The
// voltages solve a sparse system, and the misfit is differentiated through that solve.

#include <iostream>
#include <stdexcept>
#include <vector>

#include "examples/support/picture.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr double kNoise = 1e-3;
constexpr double kSmoothing = 1e-4;

// The numbers of the cells of a square or a cube.
Tensor numbered_cells(int64_t dimensions) {
  if (dimensions != 2 && dimensions != 3)
    throw std::invalid_argument("--dimensions must be 2 or 3");
  const std::vector<int64_t> sizes(dimensions, dimensions == 2 ? 32 : 16);
  return lc::arange(lc::product(sizes)).view(sizes);
}

// Every `step`-th cell in each direction.
Tensor spaced(Tensor cells, int64_t step) {
  for (int64_t dim = 0; dim < cells.dim(); ++dim)
    cells = cells.slice(dim, step / 2, cells.size(dim), step);
  return cells.flatten();
}

// One row for each pair of neighbouring cells, which takes the difference between them.
Tensor differences(const Tensor& cells) {
  const auto pick = [&](int64_t start) {
    std::vector<Tensor> chosen(cells.dim());
    for (int64_t dim = 0; dim < cells.dim(); ++dim)
      chosen[dim] = cells.narrow(dim, start, cells.size(dim) - 1).flatten();
    return lc::sparse_eye(cells.numel(), lc::kDouble).index_select(0, lc::cat(chosen));
  };
  return (pick(1) - pick(0)).to_sparse_csr();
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

  Tensor cells;
  Tensor steps = differences(cells);
  Tensor rim = lc::sparse_diag(2 * cells.dim() - steps.abs().sum(0));
  Tensor currents =
      lc::one_hot(spaced(cells, cells.dim() == 2 ? 8 : 6), cells.numel()).t().to(lc::kDouble);
  Tensor sensors = spaced(cells, 3);
};

// A spot that conducts well, and one that conducts badly. In a cube both lie in the middle plane.
Tensor true_field(const Tensor& cells) {
  const Tensor place = (lc::arange(cells.size(0), lc::kDouble) + 0.5) / cells.size(0);
  const Tensor depth =
      cells.dim() == 2 ? lc::zeros({}, lc::kDouble) : (place - 0.5).view({-1, 1, 1});
  const auto spot = [&](double x, double y) {
    return (-((place - x).square() + (place.unsqueeze(1) - y).square() + depth.square()) / 0.03)
        .exp();
  };
  return (1.5 * spot(0.3, 0.35) - 1.2 * spot(0.68, 0.66)).flatten();
}

void train(const examples::Flags& flags) {
  const Plate plate = {numbered_cells(flags.count("dimensions"))};
  const Tensor truth = true_field(plate.cells);
  const Tensor exact = plate.measure(truth);
  const Tensor measured = exact * (1 + kNoise * lc::randn_like(exact));

  lc::nn::Module model;
  const Tensor field = model.register_parameter("field", lc::zeros_like(truth));
  lc::optim::LBFGS optimizer({field}, {.max_iter = 5});
  const auto loss_with_gradient = [&] {
    const Tensor misfit = (plate.measure(field) / measured - 1).square().mean();
    const Tensor loss = misfit + kSmoothing * lc::matmul(plate.steps, field).square().sum() /
                                     (plate.cells.dim() == 2 ? 1 : 16);
    loss.backward();
    return loss;
  };
  examples::run_epochs(flags, model, optimizer,
                       [&] { return optimizer.step(loss_with_gradient).item<double>(); });

  const auto middle_plane = [&](const Tensor& x) {
    const Tensor whole = x.view(plate.cells.sizes());
    return whole.dim() == 2 ? whole : whole[whole.size(0) / 2];
  };
  examples::draw_fields(flags.text("out"),
                        {{"true", middle_plane(truth)}, {"recovered", middle_plane(field)}});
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
      .own_flags = {{"dimensions", "N", "2", "2 for a plate, or 3 for a block"},
                    {"out", "FILE", "inverse_problem.svg",
                     "draw the true and the recovered field there"}},
      .default_epochs = 12,
      .train = train,
  }
      .run(argc, argv);
}
