// time_solve FILE cholesky|lu: solves the system of a Matrix Market file, and prints the
// milliseconds of the first solve and of one on the same pattern again, the peak MB, and the
// normwise backward error.

#include <chrono>
#include <fstream>
#include <iostream>
#include <print>
#include <string_view>

#include "benchmarks/memory.h"
#include "lacuna/lacuna.h"

namespace lc = lacuna;

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const lc::Tensor a = lc::io::read_matrix_market(argv[1]).to_sparse_csr();
  const lc::Tensor b = a.sum(1);
  lc::empty_cache();
  std::ofstream("/proc/self/clear_refs")
      << 5;  // so that the peak from reading the file does not count
  const double at_start = bench::peak_resident_megabytes();
  lc::Tensor x;
  for (int turn = 0; turn < 2; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    x = lc::solve(a, b, {.positive_definite = argv[2] == std::string_view("cholesky")});
    std::print("{:.1f} ",
               std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                   .count());
  }
  const double megabytes = bench::peak_resident_megabytes() - at_start;
  const lc::Tensor error =
      (lc::matmul(a, x) - b).abs().max() / (a.abs().sum(1).max() * x.abs().max() + b.abs().max());
  std::println("{:.0f} {:.0e}", megabytes, error.item<double>());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
