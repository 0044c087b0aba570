// time_bags [sharded|copied] shares the bags step among the ranks, each on one thread. Rank 0
// prints its median time in ms, the MB that it sends in a step, and its peak resident MB.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <memory>
#include <string_view>
#include <vector>

#include "benchmarks/inputs.h"
#include "benchmarks/memory.h"
#include "lacuna/train/distributed/distributed.h"

namespace {

namespace dist = lacuna::distributed;
using lacuna::Tensor;

constexpr int64_t kRows = 1'000'000;
constexpr int64_t kBags = 2048;
constexpr int kSteps = 60;

void time_steps(bool is_sharded) {
  using Clock = std::chrono::steady_clock;
  const auto group = dist::ProcessGroup::world();
  lacuna::set_num_threads(1);
  const double at_start = bench::peak_resident_megabytes();
  bench::Inputs inputs(lacuna::kCPU);
  const int64_t bags = kBags / group.size();
  const Tensor ids =
      inputs.skewed_ids(kSteps * kBags * 20, kRows).view({kSteps, group.size(), bags, 20});
  const Tensor target = inputs.reals({bags, 64});

  const lacuna::EmbeddingBagOptions sum = {.mode = lacuna::Reduce::kSum};
  std::unique_ptr<lacuna::nn::Layer> table;
  if (is_sharded) {
    table = std::make_unique<dist::ShardedEmbeddingBag>(group, kRows, 64, sum);
  } else {
    table = std::make_unique<lacuna::nn::EmbeddingBag>(kRows, 64, sum);
  }
  const dist::DataParallel replicas(group, *table);
  lacuna::optim::Adagrad optimizer(table->parameters(), {.lr = 0.01});

  const int64_t sent_before = group.bytes_sent();
  std::vector<double> times;
  for (int i = 0; i < kSteps; ++i) {
    const Clock::time_point start = Clock::now();
    optimizer.zero_grad();
    replicas.backward(lacuna::mse_loss(table->forward(ids[i][group.rank()]), target));
    optimizer.step();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  if (group.rank() > 0) return;
  std::cout << times[kSteps / 2] << ' '
            << static_cast<double>(group.bytes_sent() - sent_before) / kSteps / 1e6 << ' '
            << bench::peak_resident_megabytes() - at_start << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  time_steps(argc < 2 || argv[1] == std::string_view("sharded"));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
