#include "lacuna/tensor/cpu/threads.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "lacuna/tensor/error.h"

namespace lacuna {
namespace {

constinit std::atomic<int> chosen_count = 0;

int available_processors() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1) fail("set_num_threads", "the count must be at least 1, not ", count);
  chosen_count.store(count, std::memory_order_relaxed);
}

int get_num_threads() {
  static const int default_count = available_processors();
  const int count = chosen_count.load(std::memory_order_relaxed);
  return count > 0 ? count : default_count;
}

}  // namespace lacuna
