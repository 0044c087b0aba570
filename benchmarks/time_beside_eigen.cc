// time_beside_eigen [lacuna|eigen] times what libtorch lacks, on one side.

#include <array>
#include <filesystem>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <Eigen/Sparse>
#include <unsupported/Eigen/SparseExtra>

#include "benchmarks/cases.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using Matrix = Eigen::SparseMatrix<double>;
using RowMajor = Eigen::SparseMatrix<double, Eigen::RowMajor>;

// The five-point Laplacian of a square grid, in both libraries.
struct Problem {
  explicit Problem(int side)
      : a(int64_t{side} * side, int64_t{side} * side), b(Eigen::VectorXd::Random(a.rows())) {
    std::vector<Eigen::Triplet<double>> below;
    for (int i = 0; i < side * side; ++i) {
      below.emplace_back(i, i, 2.05);
      if (i % side > 0) below.emplace_back(i, i - 1, -1);
      if (i >= side) below.emplace_back(i, i - side, -1);
    }
    a.setFromTriplets(below.begin(), below.end());
    a += Matrix(a.transpose());
    by_row = a;
    lower = by_row.triangularView<Eigen::Lower>();
    const auto as_tensor = [](auto* data, int64_t count) {
      return lc::from_span(std::span(data, count)).clone();
    };
    our_a = lc::sparse_csr_tensor(as_tensor(a.outerIndexPtr(), a.rows() + 1),
                                  as_tensor(a.innerIndexPtr(), a.nonZeros()),
                                  as_tensor(a.valuePtr(), a.nonZeros()), {a.rows(), a.rows()});
    our_lower = our_a.tril();
    our_b = as_tensor(b.data(), b.size());
    lc::io::write_matrix_market(path, our_a);
  }

  Matrix a;
  RowMajor by_row;
  RowMajor lower;
  Eigen::VectorXd b;
  lc::Tensor our_a;
  lc::Tensor our_lower;
  lc::Tensor our_b;
  std::string path = std::filesystem::temp_directory_path() / "lacuna_benchmark.mtx";
};

struct Case {
  const char* name;
  void (*ours)(const Problem&);
  void (*theirs)(const Problem&);
};

void keep(Eigen::VectorXd x) { benchmark::DoNotOptimize(x); }

constexpr std::array kCases = {
    Case{"lu", [](const Problem& p) { lc::solve(p.our_a, p.our_b); },
         [](const Problem& p) { keep(Eigen::SparseLU<Matrix>(p.a).solve(p.b)); }},
    Case{"cholesky",
         [](const Problem& p) { lc::solve(p.our_a, p.our_b, {.positive_definite = true}); },
         [](const Problem& p) { keep(Eigen::SimplicialLLT<Matrix>(p.a).solve(p.b)); }},
    Case{"triangular",
         [](const Problem& p) { lc::solve_triangular(p.our_lower, p.our_b, {.upper = false}); },
         [](const Problem& p) { keep(p.lower.triangularView<Eigen::Lower>().solve(p.b)); }},
    Case{"conjugate_gradient",
         [](const Problem& p) { lc::conjugate_gradient(p.our_a, p.our_b, {.tolerance = 1e-10}); },
         [](const Problem& p) {
           keep(Eigen::ConjugateGradient<RowMajor, Eigen::Lower | Eigen::Upper>(p.by_row)
                    .setTolerance(1e-10)
                    .solve(p.b));
         }},
    Case{"read_matrix_market", [](const Problem& p) { lc::io::read_matrix_market(p.path); },
         [](const Problem& p) {
           Matrix read;
           Eigen::loadMarket(read, p.path);
         }},
    Case{"write_matrix_market",
         [](const Problem& p) { lc::io::write_matrix_market(p.path, p.our_a); },
         [](const Problem& p) { Eigen::saveMarket(p.a, p.path); }},
};

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const bool is_ours = argc < 2 || argv[1] != std::string_view("eigen");
  for (const Case& each : kCases) {
    for (const int side : {30, 300}) {
      bench::add(each.name + ("/" + std::to_string(side * side)), [=] {
        return [run = is_ours ? each.ours : each.theirs, problem = Problem(side)] { run(problem); };
      });
    }
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
