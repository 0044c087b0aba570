// Finds and evaluates the Jacobian of the Gray-Scott reaction-diffusion system on a periodic grid
// of 100,352 unknowns, and prints the passes and the time that each takes.

#include <chrono>
#include <iostream>
#include <print>

#include "lacuna/lacuna.h"

namespace lc = lacuna;

int main() try {
  int passes = 0;
  lc::autograd::SparseJacobian jacobian([&](const lc::Tensor& x) {
    x.register_hook([&](const lc::Tensor&) { ++passes; });
    const lc::Tensor diffusion =
        x.roll(1, 1) + x.roll(-1, 1) + x.roll(1, 2) + x.roll(-1, 2) - 4 * x;
    const lc::Tensor reaction = x[0] * x[1].square();
    return lc::stack({0.2 * diffusion[0] - reaction + 0.04 * (1 - x[0]),
                      0.1 * diffusion[1] + reaction - 0.1 * x[1]});
  });
  for (const char* what : {"detect and evaluate", "evaluate again", "and again"}) {
    const lc::Tensor x = lc::rand({2, 224, 224}, lc::kDouble);
    passes = 0;
    const auto start = std::chrono::steady_clock::now();
    const int64_t entries = jacobian(x).nnz();
    std::println("{}: {} entries, {} passes, {:.0f} ms", what, entries, passes,
                 std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                     .count());
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
