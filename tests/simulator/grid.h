#pragma once

// Runs a kernel from the source that nvcc compiles, with its blocks and threads in a scrambled
// order.

#include <cstdint>
#include <numeric>

#include "tests/simulator/block.h"
#include "tests/simulator/runtime.h"

namespace lacuna::simulator {

template <class Visit>
void visit_scrambled(int64_t count, const Visit& visit) {
  int64_t step = count * 5 / 8;
  while (std::gcd(step, count) != 1) ++step;
  for (int64_t done = 0, i = count / 2; done < count; ++done) {
    visit(i);
    i += i + step < count ? step : step - count;
  }
}

template <class Body>
void run_grid(const Body& body, int64_t threads) {
  if constexpr (cuda::IndependentThreads<Body>) {
    visit_scrambled(threads, body);
  } else {
    const int64_t blocks = ceil_div(threads, cuda::kBlockThreads);
    visit_scrambled(blocks, [&](int64_t block) {
      Runtime::instance().require(
          Block::instance().run([&](int rank) { body.run(Thread(rank, block, blocks)); }),
          "a barrier or a shuffle is not reached by all the threads that it names");
    });
  }
}

/// Queues one of a TypeList of kernels.
template <class Kernels>
void enqueue_grid(const cuda::Kernel& kernel, NativeStream stream) {
  Runtime::instance().require(kernel.threads > 0, "a kernel has no threads");
  Kernels::visit_object(kernel.index, kernel.body, [&](const auto& body) {
    static_assert(sizeof body <= 4000, "a kernel's arguments may take 4 KB");
    Runtime::instance().launch(stream,
                               [body, threads = kernel.threads] { run_grid(body, threads); });
  });
}

}  // namespace lacuna::simulator
