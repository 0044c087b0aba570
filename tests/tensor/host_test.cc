#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "lacuna/tensor/runtime/host/host_memory.h"
#include "lacuna/tensor/runtime/host/size_class.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

TEST(SizeClass, RoundsUpByAtMostAQuarter) {
  for (size_t request = 1; request < size_t{1} << 40; request += request / 7 + 1) {
    const cpu::SizeClass size(request);
    ASSERT_GE(size.bytes, request);
    ASSERT_LE(size.bytes, request + request / 4 + cpu::kCacheLine);
    ASSERT_EQ(cpu::SizeClass(size.bytes).index, size.index);
    ASSERT_EQ(cpu::SizeClass(size.bytes + 1).index, size.index + 1);
  }
}

TEST(HostMemory, ReusesAlignedBlocks) {
  if (!cpu::kCaching) GTEST_SKIP() << "the caches are off under AddressSanitizer";
  cpu::deallocate(cpu::allocate(1), 1);  // opens this thread's pool
  for (const size_t bytes : {size_t{100}, size_t{1} << 17, size_t{5} << 20}) {
    void* block = cpu::allocate(bytes);
    const auto address = reinterpret_cast<uintptr_t>(block);
    cpu::deallocate(block, bytes);
    block = cpu::allocate(bytes - 1);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block), address);
    EXPECT_EQ(address % cpu::kCacheLine, 0);
    cpu::deallocate(block, bytes - 1);
  }
}

TEST(ThreadPool, RunsEachIndexOnceForNestedAndConcurrentCallers) {
  std::vector<std::atomic<int>> visits(6400);
  const auto visit_all = [&] {
    for (int round = 0; round < 50; ++round) {
      cpu::parallel_for(6400, 100, [&](int64_t start, int64_t) {
        cpu::parallel_for(100, 7, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) ++visits[start + i];
        });
      });
    }
  };
  std::thread other(visit_all);
  visit_all();
  other.join();
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 100), 6400);
}

TEST(ThreadPool, HandsAnExceptionToTheCaller) {
  const auto body = [](int64_t begin, int64_t) {
    if (begin == 63) fail("chunk", "the last one");
  };
  EXPECT_ERROR(cpu::parallel_for(64, 1, body), "the last one");
  EXPECT_TRUE(holds(ones(1 << 20, kCPU).sum(), 1 << 20));
  EXPECT_ERROR(set_num_threads(0), "at least 1");
}

}  // namespace
}  // namespace lacuna
