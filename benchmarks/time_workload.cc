// time_workload NAME DEVICE THREADS VARIATION prints a step's median time in ms, the peak resident
// memory in MB beyond what the program starts with, and the loss after two updates. A variation
// reads like batch=10,skew=1.
//
// time_workload NAME inputs VARIATION writes the number of steps and their inputs, which
// peer/timing.py reads. Without arguments it lists the steps that are timed by default.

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

  std::vector<double> times;
  double result = 0;
  for (int i = 0; i < workload.steps; ++i) {
    const Clock::time_point start = Clock::now();
    const fw::Tensor output = step(i);
    bench::finish_work(device);
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (i >= kWarmUpSteps || workload.steps == 1) times.push_back(time.count());
    if (i < kWarmUpSteps) result = output.flatten().slice(0, 0, 1 << 16).abs().sum().item<double>();
  }
  std::ranges::sort(times);
  std::cout << std::setprecision(9) << times[times.size() / 2] << ' '
            << bench::peak_resident_megabytes() - at_start << ' ' << result << '\n';
}

void write_inputs(const bench::Workload& workload, const bench::Variation& variation) {
  std::cout << workload.steps << '\n';
  bench::Inputs inputs(fw::kCPU, variation.skew, &std::cout);
  workload.prepare({inputs, variation, workload.steps});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto workloads = bench::all_workloads();
  if (arguments.empty()) {
    for (const bench::Workload& workload : workloads) {
      if (workload.steps > 1) std::cout << workload.name << '\n';
    }
    return 0;
  }
  const auto workload = std::ranges::find(workloads, arguments[0], &bench::Workload::name);
  if (workload == workloads.end())
    throw std::invalid_argument("no workload is named " + arguments[0]);
  if (arguments.at(1) == "inputs") {
    write_inputs(*workload, read_variation(arguments.at(2)));
    return 0;
  }
  bench::use_threads(std::stoi(arguments.at(2)));
  time_steps(*workload, fw::Device(arguments.at(1)), read_variation(arguments.at(3)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
