// time_workload NAME DEVICE THREADS VARIATION prints a step's median time in ms, the peak resident
// memory in MB beyond what the program starts with, and the loss after two updates. Without
// arguments it lists the names. A variation reads like batch=10,skew=1.

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "benchmarks/memory.h"
#include "benchmarks/workloads.h"

namespace {

constexpr int kWarmUpSteps = 3;

bench::Variation read_variation(const std::string& text) {
  bench::Variation variation;
  const std::map<std::string, double*> fields = {{"batch", &variation.batch},
                                                 {"widths", &variation.widths},
                                                 {"rows", &variation.rows},
                                                 {"uses", &variation.uses},
                                                 {"skew", &variation.skew}};
  std::istringstream in(text);
  for (std::string name, value; std::getline(in, name, '=') && std::getline(in, value, ',');) {
    if (!fields.contains(name))
      throw std::invalid_argument("a variation has batch, widths, rows, uses and skew, not " +
                                  name);
    *fields.at(name) = std::stod(value);
  }
  return variation;
}

void time_steps(const bench::Workload& workload, fw::Device device,
                const bench::Variation& variation) {
  using Clock = std::chrono::steady_clock;
  const double at_start = bench::peak_resident_megabytes();
  bench::Inputs inputs(device, variation.skew);
  const bench::Step step = workload.prepare({inputs, variation, workload.steps});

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
            << bench::peak_resident_megabytes() - at_start << ' ' << result << '\n';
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
  time_steps(*workload, fw::Device(arguments.at(1)), read_variation(arguments.at(3)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
