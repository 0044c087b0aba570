#include "lacuna/tensor/runtime/host/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {
namespace {

using Limit = std::optional<int64_t>;

// Without a limit, version 2 has "max" for the quota and version 1 has -1.
Limit processors_of(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return ceil_div(quota, period);
}

Limit bytes_of(const std::filesystem::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; std::ifstream(group / name) >> bytes) return bytes;
  }
  return std::nullopt;
}

// `controller` is between commas.
Limit tightest_limit(const std::filesystem::path& root, std::string_view controller,
                     Limit (*limit_of)(const std::filesystem::path& group)) {
  Limit tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && !(',' + controllers + ',').contains(controller)) continue;
    // In a container, the process's own cgroup may be mounted at the root instead of under its
    // path.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      group /= part.relative_path();
      if (const Limit limit = limit_of(group))
        tightest = smaller(*limit, tightest.value_or(*limit));
    }
  }
  return tightest;
}

}  // namespace

Limit processor_quota(const std::filesystem::path& root) {
  return tightest_limit(root, ",cpu,", processors_of);
}

uint64_t memory_limit(const std::filesystem::path& root) {
  rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  return std::min<uint64_t>(
      space.rlim_cur, smaller(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                              tightest_limit(root, ",memory,", bytes_of).value_or(INT64_MAX)));
}

}  // namespace lacuna::cpu
