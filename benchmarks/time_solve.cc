// time_solve FILE cholesky|lu: solves the system of a Matrix Market file, and prints the
// milliseconds of the first solve, of one on the same pattern again, and of 32 right sides with
// finished factors. Then it prints the peak MB of the first two, and the normwise backward error.

#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <print>
#include <string_view>

#include "benchmarks/memory.h"
#include "lacuna/lacuna.h"

namespace lc = lacuna;

namespace {

lc::Tensor timed(const std::function<lc::Tensor()>& solve) {
  const auto start = std::chrono::steady_clock::now();
  lc::Tensor x = solve();
  std::print(
      "{:.1f} ",
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  return x;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const lc::Tensor a = lc::io::read_matrix_market(argv[1]).to_sparse_csr();
  const lc::Tensor b = a.sum(1);
  lc::empty_cache();
  // The peak from reading the file does not count.
  std::ofstream("/proc/self/clear_refs") << 5;
  const double at_start = bench::peak_resident_megabytes();
  const lc::SolveOptions options = {.positive_definite = argv[2] == std::string_view("cholesky")};
  timed([&] { return lc::solve(a, b, options); });
  const lc::Tensor x = timed([&] { return lc::solve(a, b, options); });
  const double megabytes = bench::peak_resident_megabytes() - at_start;
  const lc::Factorization factors = lc::factorize(a, options);
  const lc::Tensor many = lc::matmul(a, lc::randn({a.size(0), 32}, lc::kDouble));
  timed([&] { return factors.solve(many); });
  const lc::Tensor error =
      (lc::matmul(a, x) - b).abs().max() / (a.abs().sum(1).max() * x.abs().max() + b.abs().max());
  std::println("{:.0f} {:.0e}", megabytes, error.item<double>());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
