#include "lacuna/tensor/runtime/threads.h"

#include <atomic>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/processors.h"

namespace lacuna {
namespace {

constinit std::atomic<int> chosen_count = 0;

}  // namespace

void set_num_threads(int count) {
  if (count < 1) fail("set_num_threads", "the count must be at least 1, not ", count);
  chosen_count.store(count, std::memory_order_relaxed);
}

int get_num_threads() {
  if (const int count = chosen_count.load(std::memory_order_relaxed); count > 0) return count;
  static const int default_count = cpu::available_processors();
  return default_count;
}

}  // namespace lacuna
