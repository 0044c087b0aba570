#include "lacuna/tensor/runtime/host/processors.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {
namespace {

// Without a limit, version 2 has "max" for the quota and version 1 has -1.
std::optional<int64_t> quota_of(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return ceil_div(quota, period);
}

int allowed_processors() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

std::optional<int> processor_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && !(',' + controllers + ',').contains(",cpu,")) continue;
    // In a container, the process's own cgroup may be mounted at the root instead of under its
    // path.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      group /= part.relative_path();
      if (const auto quota = quota_of(group))
        tightest = static_cast<int>(smaller(*quota, tightest.value_or(INT32_MAX)));
    }
  }
  return tightest;
}

int available_processors() noexcept {
  const int count = allowed_processors();
  try {
    return std::min(count, processor_quota("/").value_or(count));
  } catch (const std::bad_alloc&) {
    return count;
  }
}

void run_on_any_processor() noexcept {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

}  // namespace lacuna::cpu
