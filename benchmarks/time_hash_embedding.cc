// time_hash_embedding [IDS] [WIDTH] trains a HashEmbedding with row-wise Adagrad until it has that
// many ids, and prints how long its steps took and how much memory an id costs.

#include <algorithm>
#include <chrono>
#include <fstream>
#include <print>
#include <string>
#include <vector>

#include "benchmarks/memory.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;

constexpr int64_t kNewIds = 4096;  // in a step, beside as many known ones

double resident_bytes() {
  lc::empty_cache();
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

}  // namespace

int main(int argc, char** argv) try {
  using Clock = std::chrono::steady_clock;
  const int64_t count = argc > 1 ? std::stoll(argv[1]) : 20'000'000;
  const int64_t width = argc > 2 ? std::stoll(argv[2]) : 64;
  const double at_start = resident_bytes();
  const lc::nn::HashEmbedding table(width);
  lc::optim::Adagrad optimizer(table.parameters(), {.row_wise = true});

  std::vector<double> times;
  double total = 0;
  for (int64_t seen = 0; seen < count; seen += kNewIds) {
    const lc::Tensor numbers = lc::cat(
        {lc::arange(seen, std::min(seen + kNewIds, count)), lc::randint(seen + 1, kNewIds)});
    const lc::Tensor ids = numbers * 2'654'435'761;
    const Clock::time_point start = Clock::now();
    optimizer.zero_grad();
    table(ids).square().sum().backward();
    optimizer.step();
    total += times.emplace_back(std::chrono::duration<double>(Clock::now() - start).count() * 1e3);
  }

  const auto ids = static_cast<double>(table.size());
  const auto row_bytes = static_cast<double>((width + 1) * sizeof(float));  // with its sum
  const double table_bytes = static_cast<double>(table.weight.size(0)) * row_bytes;
  std::ranges::sort(times);
  std::println("{} ids of width {}", table.size(), width);
  std::println("ms a step: median {:.2f}, mean {:.2f}, slowest {:.0f}", times[times.size() / 2],
               total / static_cast<double>(times.size()), times.back());
  std::println("bytes an id: {:.0f} of row and state, {:.1f} of spare rows, {:.1f} of all else",
               row_bytes, table_bytes / ids - row_bytes,
               (resident_bytes() - at_start - table_bytes) / ids);
  std::println("peak: {:.0f} MB", bench::peak_resident_megabytes());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
