// time_workload NAME DEVICE THREADS SCALE prints a step's median time in ms, the peak resident
// memory in MB beyond what the program starts with, and the loss after two updates. Without
// arguments it lists the names.

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

#include "benchmarks/workloads.h"

namespace {

constexpr int kWarmUpSteps = 3;

double peak_resident_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

void time_steps(const bench::Workload& workload, fw::Device device, double scale) {
  using Clock = std::chrono::steady_clock;
  const double at_start = peak_resident_megabytes();
  bench::Inputs inputs(device);
  const bench::Step step = workload.prepare({inputs, scale, workload.steps});

  for (int i = 0; i < kWarmUpSteps - 1; ++i) step(i);
  const auto result =
      step(kWarmUpSteps - 1).flatten().slice(0, 0, 1 << 16).abs().sum().item<double>();

  std::vector<double> times;
  for (int i = kWarmUpSteps; i < workload.steps; ++i) {
    const Clock::time_point start = Clock::now();
    step(i);
    bench::finish_work(device);
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::cout << std::setprecision(9) << times[times.size() / 2] << ' '
            << peak_resident_megabytes() - at_start << ' ' << result << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto workloads = bench::all_workloads();
  if (arguments.empty()) {
    for (const bench::Workload& workload : workloads) std::cout << workload.name << '\n';
    return 0;
  }
  const auto workload = std::ranges::find(workloads, arguments[0], &bench::Workload::name);
  if (workload == workloads.end())
    throw std::invalid_argument("no workload is named " + arguments[0]);
  bench::use_threads(std::stoi(arguments.at(2)));
  time_steps(*workload, fw::Device(arguments.at(1)), std::stod(arguments.at(3)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
