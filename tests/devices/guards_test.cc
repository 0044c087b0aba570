#include <thread>

#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "tests/devices/fixtures.h"
#include "tests/support/expect.h"
#include "tests/support/samples.h"

namespace lacuna {
namespace {

TEST(DeviceGuard, DoesNothingForTheCpuOrWithoutAnIndex) {
  const int64_t calls = simulator::counts().calls;
  EXPECT_NO_THROW({
    DeviceGuard cpu{Device(kCPU)};
    cpu.set_index(0);
    const DeviceGuard any{Device(kCUDA)};
  });
  EXPECT_EQ(simulator::counts().calls, calls);
}

TEST(Cuda, SaysWhyItIsUnavailable) {
  if (cuda::is_available()) GTEST_SKIP() << "CUDA is available";
  EXPECT_EQ(cuda::device_count(), 0);
  const char* reason = cuda::find_driver() ? "no NVIDIA driver" : "built without CUDA";
  EXPECT_ERROR(zeros(1, kCUDA), reason);
  EXPECT_ERROR(ones(1).to("cuda:1"), reason);
  EXPECT_ERROR(Stream(kCUDA), reason);
}

TEST_F(Simulated, GuardsNestAndRestore) {
  {
    DeviceGuard outer(gpu(1));
    EXPECT_EQ(zeros(1, kCUDA).device(), gpu(1));
    {
      const DeviceGuard inner(zeros(1, gpu(2)));
      EXPECT_EQ(cuda::current_device(), 2);
    }
    EXPECT_EQ(cuda::current_device(), 1);
    outer.set_index(2);
    EXPECT_EQ(cuda::current_device(), 2);
  }
  EXPECT_EQ(cuda::current_device(), 0);
}

TEST_F(Simulated, GuardsRestoreOnExceptions) {
  const auto throw_under_guards = [] {
    const DefaultDeviceGuard where(gpu(2));
    const StreamGuard on{Stream(gpu(1))};
    zeros(-1);
  };
  EXPECT_ERROR(throw_under_guards(), "negative");
  EXPECT_ERROR(DeviceGuard(Device("cuda:256")), "cuda:256 does not exist");
  EXPECT_EQ(cuda::current_device(), 0);
  EXPECT_EQ(current_stream(gpu(1)), default_stream(gpu(1)));
  EXPECT_EQ(default_device(), Device(kCPU));
}

TEST_F(Simulated, GuardsBelongToTheirThread) {
  const DefaultDeviceGuard where(gpu(2));
  const StreamGuard on{Stream(gpu(1))};
  std::thread([] {
    EXPECT_EQ(cuda::current_device(), 0);
    EXPECT_EQ(current_stream(gpu(1)), default_stream(gpu(1)));
    EXPECT_TRUE(zeros(1).is_cpu());
  }).join();
}

TEST_F(Simulated, ADefaultDeviceWithoutAnIndexFollowsTheCurrentOne) {
  const DefaultDeviceGuard where(kCUDA);
  EXPECT_EQ(ones(1).device(), gpu(0));
  const DeviceGuard on(gpu(2));
  EXPECT_EQ(ones(1).device(), gpu(2));
  EXPECT_TRUE(ones(1, kCPU).is_cpu());
}

TEST_F(Simulated, AProgramThatNeverNamesCudaNeverCallsIt) {
  const int64_t calls = simulator::counts().calls;
  const Tensor table = randn({9, 4}, requires_grad());
  optim::Adam optimizer({table});
  matmul(eye(9).to_sparse_csr(), embedding(table, randperm(9))).sum().backward();
  optimizer.step();
  EXPECT_EQ(simulator::counts().calls, calls);
}

TEST_F(Simulated, AStreamsNumberIsChecked) {
  EXPECT_EQ(Stream::from_id(kCUDA, 3).device(), gpu(0));
  EXPECT_ERROR(Stream::from_id(gpu(0), Stream::kPoolSize + 1), "has no stream 33");
  EXPECT_ERROR(Stream::from_id(kCPU, 1), "has no stream 1");
}

TEST_F(Simulated, UsingOneDeviceStartsNoOther) {
  if (std::getenv("QEMU_LD_PREFIX")) GTEST_SKIP() << "an emulated program cannot start another";
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a fresh process, in which none has started
  const auto count_contexts = [] {
    randn(4, device(gpu(2)).requires_grad(true)).sum().backward();
    std::_Exit(10 * cuda::current_device() + static_cast<int>(simulator::counts().contexts));
  };
  EXPECT_EXIT(count_contexts(), testing::ExitedWithCode(1), "");
}

}  // namespace

}  // namespace lacuna
