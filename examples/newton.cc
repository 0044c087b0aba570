// Solves the Bratu problem, -Δu = λ·exp(u) on the unit square with u = 0 at its edge, by Newton's
// method. Only the equation is written down. Lacuna finds the Jacobian's pattern, and then its
// values at each step.

#include <exception>
#include <iostream>

#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kSide = 199;
constexpr double kLambda = 6;
constexpr double kSpacing = 1.0 / (kSide + 1);

Tensor residual(const Tensor& u) {
  const Tensor padded = lc::pad(u, {1, 1, 1, 1});
  const auto shifted = [&](int64_t down, int64_t across) {
    return padded.narrow(0, 1 + down, kSide).narrow(1, 1 + across, kSide);
  };
  return 4 * u - shifted(-1, 0) - shifted(1, 0) - shifted(0, -1) - shifted(0, 1) -
         kLambda * kSpacing * kSpacing * u.exp();
}

}  // namespace

int main() try {
  Tensor u = lc::zeros({kSide, kSide}, lc::kDouble);
  lc::autograd::SparseJacobian jacobian(residual);
  for (int step = 1; step <= 6; ++step) {
    u -= lc::solve(jacobian(u), residual(u).flatten()).view(u.sizes());
    std::cout << "step " << step << ", residual " << residual(u).norm().item<double>() << '\n';
  }
  std::cout << u.numel() << " unknowns, " << jacobian.pattern().nnz() << " entries, "
            << lc::autograd::count_colors(jacobian.pattern()) << " colours\n"
            << "u at the centre: " << u.max().item<double>() << '\n';
} catch (const std::exception& error) {
  std::cerr << "newton: " << error.what() << '\n';
  return 1;
}
