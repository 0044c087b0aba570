// Prints "name launches waits" for a step of each workload, at a tenth of its size, on a simulated
// CUDA device.

#include <iostream>

#include "benchmarks/counts.h"

int main() {
  for (const bench::Workload& workload : bench::all_workloads()) {
    if (workload.steps == 1) continue;
    const auto counts = bench::count_step(workload, 0.1);
    std::cout << workload.name << ' ' << counts.launches << ' ' << counts.host_waits << '\n';
  }
}
