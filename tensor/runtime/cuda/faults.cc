#include "lacuna/tensor/runtime/cuda/faults.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <new>
#include <optional>

#include "lacuna/tensor/runtime/cuda/control_words.h"
#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda_devices.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::cuda {
namespace {

// The moments from a failed check until its fault was raised.
struct Interval {
  uint64_t first = 0;
  uint64_t end = 0;
};

constinit std::atomic<uint64_t> checks = 0;
constinit std::atomic<uint64_t> raised_at = 0;
constinit std::array<std::atomic<FaultReport*>, kMostDevices> reports = {};
constinit std::mutex mutex;
constinit std::array<Interval, 64> spoiled = {};  // oldest first

FaultReport* report_of(int device) {
  if (FaultReport* report = reports.at(device).load()) return report;
  const std::scoped_lock lock(mutex);
  if (!reports[device].load())
    reports[device] = new (driver().allocate_pinned(sizeof(FaultReport))) FaultReport();
  return reports[device].load();
}

bool is_written(FaultReport* report) {
  return report && std::atomic_ref(report->is_written).load(std::memory_order_acquire) != 0;
}

// When there is no more room, the two oldest intervals become one.
void remember(Interval interval) {
  if (spoiled[0].end > 0) spoiled[1].first = spoiled[0].first;
  std::ranges::rotate(spoiled, spoiled.begin() + 1);
  spoiled.back() = interval;
}

}  // namespace

FaultSink begin_check() { return {error_word(), report_of(current_device()), ++checks}; }

void raise_reported_fault() {
  if (check_clock() == 0 || std::ranges::none_of(reports, is_written)) return;
  const std::scoped_lock lock(mutex);
  // Updates that are still queued must see the error word before it is cleared.
  for_each_controlled_device([] { driver().synchronize_device(); });
  std::optional<FaultReport> first;
  for (FaultReport* report : reports) {
    if (!is_written(report)) continue;
    if (!first || report->check < first->check) first = *report;
    std::atomic_ref(report->is_written).store(0);
  }
  if (!first) return;  // another thread has raised it
  for_each_controlled_device(
      [] { driver().clear(reinterpret_cast<std::byte*>(error_word()), sizeof(uint32_t)); });
  raised_at = ++checks;
  remember({first->check, raised_at});
  first->fault.raise();
}

void await_checks() {
  if (check_clock() > 0) for_each_controlled_device([] { synchronize(); });
}

uint64_t check_clock() { return checks.load(std::memory_order_relaxed); }

uint64_t last_raised_at() { return raised_at.load(std::memory_order_relaxed); }

bool is_spoiled(uint64_t moment) {
  if (moment == 0 || moment >= last_raised_at()) return false;
  const std::scoped_lock lock(mutex);
  return std::ranges::any_of(
      spoiled, [&](Interval each) { return each.first <= moment && moment < each.end; });
}

}  // namespace lacuna::cuda
