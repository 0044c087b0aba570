// time_kernels DEVICE [PREFIX] prints how near each memory-bound operation comes to the bandwidth
// of a copy. An operation is charged the fewest bytes that it could move, with a gathered row
// counted each time that it is used. All arrays are far larger than a cache.

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <iostream>
#include <print>
#include <string>

#include "benchmarks/inputs.h"

namespace {

using fw::Tensor;

constexpr int64_t kElements = int64_t{1} << 26;

class Table {
 public:
  Table(fw::Device device, std::string prefix) : device_(device), prefix_(std::move(prefix)) {
    const Tensor x = fw::rand(kElements, device);
    copy_rate_ = 2 * kElements / seconds([&] { x.clone(); });
    std::println("\nA copy moves {:.0f} GB/s.\n\n| Operation | µs | Share |\n|---|--:|--:|",
                 copy_rate_ * 4e-9);
  }

  /// The operation must move this many words of four bytes.
  void add(const std::string& name, int64_t words, const std::function<void()>& operation) const {
    if (!name.starts_with(prefix_)) return;
    const double time = seconds(operation);
    std::println("| {} | {:.0f} | {:.0f}% |", name, time * 1e6,
                 100 * static_cast<double>(words) / time / copy_rate_);
  }

 private:
  // Calls are queued several at a time, which hides the time that the host takes.
  double seconds(const std::function<void()>& operation) const {
    constexpr int kCalls = 10;
    std::array<std::chrono::duration<double>, 5> times = {};
    for (auto& time : times) {
      bench::finish_work(device_);
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kCalls; ++i) operation();
      bench::finish_work(device_);
      time = std::chrono::steady_clock::now() - start;
    }
    std::ranges::sort(times);
    return times[times.size() / 2].count() / kCalls;
  }

  fw::Device device_;
  std::string prefix_;
  double copy_rate_;
};

void add_maps(const Table& table) {
  const int64_t n = kElements;
  const Tensor x = fw::randn({n / 1024, 1024});
  const Tensor y = fw::randn(x.sizes());
  const Tensor half = x.to(fw::kBFloat16);
  table.add("add", 3 * n, [&] { x + y; });
  table.add("add, bfloat16", 3 * n / 2, [&, other = half.clone()] { half + other; });
  table.add("add a row", 2 * n, [&] { x + y[0]; });
  table.add("relu", 2 * n, [&] { x.relu(); });
  table.add("tanh", 2 * n, [&] { x.tanh(); });
  table.add("to bfloat16", 3 * n / 2, [&] { x.to(fw::kBFloat16); });
  table.add("transpose", 2 * n, [&] { x.t().contiguous(); });
  table.add("cat", 4 * n, [&] { fw::cat({x, y}, 1); });
  table.add("sum", n, [&] { x.sum(); });
  table.add("mse_loss", 2 * n, [&] { fw::mse_loss(x, y); });

  const Tensor parameter = x.clone().requires_grad_();
  parameter.mutable_grad() = y;
  table.add("SGD", 3 * n, [sgd = bench::sgd({parameter}, 1e-3)] { sgd->step(); });
  table.add("Adam", 7 * n, [adam = bench::adam({parameter}, 1e-3)] { adam->step(); });
}

void add_rows(const Table& table, int64_t width) {
  const std::string wide = ", width " + std::to_string(width);
  const Tensor x = fw::randn({kElements / width, width});
  const int64_t n = x.numel();
  table.add("sum of each row" + wide, n + x.size(0), [&] { x.sum(1); });
  table.add("sum of each column" + wide, n, [&] { x.sum(0); });
  table.add("softmax" + wide, 2 * n, [&] { fw::softmax(x, 1); });
  table.add("layer_norm" + wide, 2 * n, [&] { fw::layer_norm(x, {width}); });
}

void add_sparse(const Table& table, fw::Device device, int64_t width) {
  const std::string wide = ", width " + std::to_string(width);
  const int64_t rows = kElements / std::max<int64_t>(width, 32);
  const Tensor x = fw::randn({rows, width});
  const Tensor ids = fw::randint(0, rows, {rows});
  if (width > 1) table.add("embedding" + wide, 2 * x.numel(), [&] { fw::embedding(x, ids); });
  for (const double skew : {1, 3}) {
    const Tensor a = bench::Inputs(device, skew).graph(rows, 8 * rows);
    const std::string form = wide + (skew == 1 ? ", even" : ", skewed");
    const int64_t words = a.values().numel() * (width + 2) + x.numel();
    table.add("sparse matmul" + form, words, [&] { fw::matmul(a, x); });
    table.add("sparse sampled_matmul" + form, words, [&] { fw::sampled_matmul(a, x, x.t()); });
    if (width == 1)
      table.add("softmax of entries" + form, 2 * a.values().numel() + rows,
                [&] { fw::softmax(a, 1); });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const fw::Device device(argc > 1 ? argv[1] : "cuda");
  const Table table(device, argc > 2 ? argv[2] : "");
  const fw::DefaultDeviceGuard where(device);
  add_maps(table);
  for (const int64_t width : {40, 1024, 50'000}) add_rows(table, width);
  for (const int64_t width : {1, 16, 64, 256}) add_sparse(table, device, width);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
