#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace lacuna::cpu {

/// The most bytes that this process could have: the machine's memory, or its limit on address
/// space.
inline uint64_t memory_limit() {
  rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  return std::min<uint64_t>(space.rlim_cur, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace lacuna::cpu
