#include "lacuna/tensor/runtime/host/processors.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <thread>

#include "lacuna/tensor/runtime/host/limits.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cpu {
namespace {

int allowed_processors() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

int available_processors() noexcept {
  const int count = allowed_processors();
  try {
    return static_cast<int>(smaller(count, processor_quota("/").value_or(count)));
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
