#pragma once

#include "benchmarks/workloads.h"
#include "tests/simulator/simulator.h"

namespace bench {

/// What one step asks of a simulated device, once earlier steps have made its plans and state. Its
/// batch and its tables are `size` times their usual size.
inline fw::simulator::Counts count_step(const Workload& workload, double size) {
  constexpr int kSteps = 2;
  Inputs inputs(fw::kCUDA);
  const Step step = workload.prepare({inputs, {.batch = size, .rows = size}, kSteps});
  for (int i = 0; i < kSteps - 1; ++i) step(i);
  const fw::simulator::Counts before = fw::simulator::counts();
  step(kSteps - 1);
  const fw::simulator::Counts after = fw::simulator::counts();
  return {.launches = after.launches - before.launches,
          .sorts = after.sorts - before.sorts,
          .host_waits = after.host_waits - before.host_waits};
}

}  // namespace bench
