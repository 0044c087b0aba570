// The simulator must catch what it is there to catch.

#include <algorithm>
#include <array>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "tests/devices/fixtures.h"
#include "tests/simulator/grid.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

using testing::Contains;
using testing::HasSubstr;

void expect_violation(const char* part) {
  EXPECT_THAT(simulator::take_violations(), Contains(HasSubstr(part)));
}

TEST_F(Simulated, AMissingWaitIsCaughtAndGivesAWrongValue) {
  const Tensor x = ones(4, gpu(0));
  cuda::synchronize();
  x.mul_(2);
  const StreamGuard on{Stream(gpu(0))};
  EXPECT_TRUE(holds(x.sum(), 4));
  expect_violation("without waiting for the one that wrote");
}

TEST_F(Simulated, AWrongCurrentDeviceIsCaught) {
  cuda::synchronize(gpu(0));  // so that it has a context to return to
  cuda::driver().synchronize(Stream(gpu(1)).native_handle());
  expect_violation("while another device is current");
}

TEST_F(Simulated, AnEarlyFreeIsCaught) {
  std::byte* block = cuda::driver().allocate(4, nullptr);
  cuda::synchronize();
  {
    const StreamGuard on{Stream(gpu(0))};
    from_blob(block, 1, gpu(0)).clone();
  }
  cuda::driver().free(block, nullptr);
  expect_violation("frees memory without waiting");
}

TEST_F(Simulated, AWritePastTheEndIsCaught) {
  {
    const Tensor x = empty(4, gpu(0));
    from_blob(x.data_ptr(), 5, gpu(0)).zero_();
  }
  expect_violation("past the end");
}

TEST_F(Simulated, NewMemoryIsPoisoned) { EXPECT_TRUE(std::isnan(empty(1, gpu(0)).item<float>())); }

// Each thread reads what its opposite in the block has put in shared memory.
struct Mirror {
  using Ranks = std::array<int, cuda::kBlockThreads>;

  Ranks* out;
  int waiting;  // how many threads wait in between

  void run(const simulator::Thread& thread) const {
    auto& ranks = thread.shared<Ranks>();
    ranks[thread.rank()] = thread.rank();
    if (thread.rank() < waiting) thread.barrier();
    (*out)[thread.rank()] = ranks[cuda::kBlockThreads - 1 - thread.rank()];
  }
};

TEST_F(Simulated, AMissingBarrierReadsPoison) {
  Mirror::Ranks out = {};
  simulator::run_grid(Mirror{&out, cuda::kBlockThreads}, cuda::kBlockThreads);
  for (int i = 0; i < cuda::kBlockThreads; ++i) EXPECT_EQ(out[i], cuda::kBlockThreads - 1 - i);
  simulator::run_grid(Mirror{&out, 0}, cuda::kBlockThreads);
  EXPECT_EQ(std::ranges::count(out, -1), cuda::kBlockThreads / 2);
}

TEST_F(Simulated, ABarrierThatAThreadMissesIsCaught) {
  Mirror::Ranks out = {};
  simulator::run_grid(Mirror{&out, cuda::kBlockThreads - 1}, cuda::kBlockThreads);
  expect_violation("is not reached by all");
}

struct Divergence {
  bool votes;  // whether the stray thread takes a ballot, or nothing

  void run(const simulator::Thread& thread) const {
    if (thread.rank() != 40) {
      EXPECT_EQ(thread.shuffle(thread.rank(), 3) % cuda::kWarpThreads, 3);
    } else if (votes) {
      thread.ballot(true);
    }
  }
};

TEST_F(Simulated, AShuffleThatALaneMissesIsCaught) {
  for (const bool votes : {false, true}) {
    simulator::run_grid(Divergence{votes}, cuda::kBlockThreads);
    expect_violation("is not reached by all");
  }
}

TEST_F(Simulated, TheHostCannotTouchDeviceMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor x = ones(4, gpu(0));
  cuda::synchronize();
  EXPECT_DEATH(*static_cast<volatile float*>(x.data_ptr()) = 0, "");
}

}  // namespace

}  // namespace lacuna
