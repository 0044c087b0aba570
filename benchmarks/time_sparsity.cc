// Times a pruned linear layer beside the dense one, and prints how many times as fast it is.
//
//   time_sparsity [OUTPUTS INPUTS]

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <print>
#include <string>
#include <vector>

#include "lacuna/lacuna.h"

namespace lc = lacuna;

namespace {

struct Use {
  bool trains;
  int64_t tokens;
  lc::pruning::Structure structure = lc::pruning::Structure::kUnstructured;
};

// The two take turns, so that a busy machine slows both alike. A turn is long enough to fill the
// caches.
double speedup(const std::array<lc::Tensor, 2>& weights, const Use& use) {
  using Clock = std::chrono::steady_clock;
  const lc::Tensor x = lc::randn({use.tokens, weights[0].size(1)}).requires_grad_();
  const lc::Tensor gradient = lc::randn({use.tokens, weights[0].size(0)});
  const lc::AutoGradMode mode(use.trains);
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 6; ++turn) {
    const lc::Tensor& weight = weights.at(turn % 2);
    const auto end = Clock::now() + std::chrono::milliseconds(40);
    for (int step = 0; step < 3 || Clock::now() < end; ++step) {
      const auto start = Clock::now();
      const lc::Tensor y = lc::linear(x, weight);
      if (use.trains) lc::autograd::grad({y}, {x, weight}, {gradient});
      times.at(turn % 2).push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  return times[0][times[0].size() / 2] / times[1][times[1].size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr std::array kZeros = {10, 30, 50, 70, 80, 90, 95, 98};
  const lc::Tensor dense =
      argc == 3 ? lc::randn({std::stoll(argv[1]), std::stoll(argv[2])}) : lc::randn({768, 3072});
  dense.requires_grad_();
  std::print("| Zeros |");
  for (const int zeros : kZeros) std::print(" {}% |", zeros);
  std::print("\n|---|");
  for (size_t i = 0; i < kZeros.size(); ++i) std::print("--:|");
  for (const Use& use : {Use{true, 512, lc::pruning::Structure::kBlocks},
                         {true, 2048},
                         {true, 512},
                         {true, 64},
                         {true, 16},
                         {true, 1},
                         {false, 64},
                         {false, 16},
                         {false, 4},
                         {false, 1}}) {
    std::print("\n| {}, {} token{}{} |", use.trains ? "Training" : "Inference", use.tokens,
               use.tokens > 1 ? "s" : "",
               use.structure == lc::pruning::Structure::kBlocks ? ", blocks" : "");
    for (const int zeros : kZeros) {
      const lc::Tensor sparse =
          lc::pruning::pruned(dense.detach(), {1 - zeros / 100.0, use.structure});
      std::print(" {:.2f} |", speedup({dense, sparse.requires_grad_()}, use));
    }
  }
  std::println();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
