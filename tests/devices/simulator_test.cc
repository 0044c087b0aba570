// The simulator must catch what it is there to catch.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "tests/devices/fixtures.h"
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

TEST_F(Simulated, TheHostCannotTouchDeviceMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor x = ones(4, gpu(0));
  cuda::synchronize();
  EXPECT_DEATH(*static_cast<volatile float*>(x.data_ptr()) = 0, "");
}

}  // namespace

}  // namespace lacuna
