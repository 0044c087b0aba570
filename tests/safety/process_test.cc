#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/host/limits.h"
#include "lacuna/tensor/runtime/host/processors.h"
#include "tests/safety/child.h"
#include "tests/safety/models.h"
#include "tests/support/expect.h"

namespace lacuna {
namespace {

// A step that is large enough for the pool and the block cache, and whether it came out right.
bool trains_right() {
  constexpr int64_t kSize = 200'000;
  const Tensor w = ones({kSize, 2}, requires_grad());
  optim::SGD optimizer({w}, {.lr = 0.25});
  matmul(sparse_eye(kSize), w + 0 * rand_like(w)).square().sum().backward();
  optimizer.step();
  return w.sum().item<float>() == kSize;
}

struct AroundMain {
  ~AroundMain() {  // NOLINT(bugprone-exception-escape): that would fail the test, as it should
    if (!trains_right() || kept.sum().item<int>() != 3) _exit(1);
  }

  bool trained = trains_right();
  Tensor kept = ones(3, requires_grad()).relu();
};

const AroundMain around_main;

TEST(Process, WorksInStaticAndThreadLocalConstructorsAndDestructors) {
  EXPECT_TRUE(around_main.trained);
  std::thread([] {
    static thread_local const AroundMain around_thread;
    EXPECT_TRUE(around_thread.trained);
  }).join();
}

TEST(Process, WorksAfterAForkWhileOtherThreadsCompute) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer's own locks do not survive a fork";
  set_num_threads(3);
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(trains_right());
  });
  for (int i = 0; i < 30; ++i)
    ASSERT_EQ(status_of(start_child([] { EXPECT_TRUE(trains_right()); })), 0);
}

TEST(Process, NeedsAQuarterMegabyteOfStack) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, (kIsSanitized ? 1024 : 256) << 10);
  const auto body = [](void*) -> void* {
    for (const Model& model : all_models()) model.start().loss().backward();
    const Tensor x = ones({300, 300}, kDouble);
    EXPECT_TRUE(holds(mse_loss(x.mm(x), x.to(kHalf)), 299 * 299));
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &small, body, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
}

TEST(Process, WorkersRoundAsTheirCallerDoes) {
  set_num_threads(4);
  const Tensor x = ones(1 << 22);
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    const Tensor thirds = x / 3;
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(
        (thirds == (mode == FE_DOWNWARD ? 0x1.555554p-2 : 0x1.555556p-2)).all().item<bool>());
  }
}

// A program that blocks a signal in its threads, to wait for it, would die if a worker took it.
TEST(Process, WorkersTakeNoSignals) {
  const auto wait_for_signal = [] {
    set_num_threads(3);
    EXPECT_TRUE(trains_right());
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    kill(getpid(), SIGTERM);
    EXPECT_TRUE(trains_right());
    EXPECT_EQ(sigwaitinfo(&wanted, nullptr), SIGTERM);
  };
  EXPECT_EQ(status_of(start_child(wait_for_signal)), 0);
}

TEST(Processors, FollowTheAffinity) {
  const auto pin = [] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(cpu::available_processors(), 1);
  };
  EXPECT_EQ(status_of(start_child(pin)), 0);
}

using Files = std::vector<std::pair<std::string, std::string>>;

// A folder that stands for the root of a system with these control groups.
std::filesystem::path system_with(const std::string& groups, Files files) {
  const std::filesystem::path root = testing::TempDir() + "root";
  std::filesystem::remove_all(root);
  for (auto& [name, text] : files) name.insert(0, "sys/fs/cgroup/");
  files.emplace_back("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  return root;
}

TEST(Memory, FollowsTheTightestLimit) {
  EXPECT_GT(cpu::memory_limit(system_with("0::/", {{"memory.max", "max"}})), 1 << 28);
  EXPECT_EQ(cpu::memory_limit(system_with(
                "0::/pods/a", {{"pods/memory.max", "5000"}, {"pods/a/memory.max", "max"}})),
            5000);
  EXPECT_EQ(cpu::memory_limit(
                system_with("4:memory:/unseen", {{"memory/memory.limit_in_bytes", "7000"}})),
            7000);
}

TEST(Processors, FollowTheTightestQuota) {
  const auto quota = [](const std::string& groups, const Files& files) {
    return cpu::processor_quota(system_with(groups, files));
  };
  EXPECT_EQ(quota("0::/", {{"cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(quota("0::/", {{"cpu.max", "50000 100000"}}), 1);
  EXPECT_EQ(quota("0::/pods/a:b",
                  {{"pods/cpu.max", "250000 100000"}, {"pods/a:b/cpu.max", "800000 100000"}}),
            3);
  const auto version_one = [&](const std::string& limit) {
    return quota(
        "5:cpuset:/x\n4:cpu,cpuacct:/docker/unseen",
        {{"cpu,cpuacct/cpu.cfs_quota_us", limit}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(version_one("400000"), 4);
  EXPECT_EQ(version_one("-1"), std::nullopt);
}

}  // namespace

}  // namespace lacuna
