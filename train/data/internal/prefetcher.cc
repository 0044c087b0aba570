#include "lacuna/train/data/internal/prefetcher.h"

#include <utility>

#include "lacuna/tensor/runtime/host/processors.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/host/thread_state.h"

namespace lacuna::data {

Prefetcher::Prefetcher(int64_t count, int64_t workers, Make make)
    : make_(std::move(make)), end_(count), ready_(2 * smaller(workers, count)) {
  const cpu::SignalsBlocked inherited_by_workers;
  try {
    while (std::ssize(workers_) < smaller(workers, count))
      workers_.emplace_back([this] { work(); });
  } catch (...) {
    stop();
    throw;
  }
}

Prefetcher::Item Prefetcher::take() {
  if (workers_.empty()) return make_(taken_++);
  std::unique_lock lock(mutex_);
  std::optional<Outcome>& next = slot(taken_);
  while (!next) changed_.wait(lock);
  Outcome outcome = std::move(*next);
  next.reset();
  ++taken_;
  lock.unlock();
  changed_.notify_all();
  if (outcome.error) std::rethrow_exception(outcome.error);
  return std::move(outcome.item);
}

void Prefetcher::work() {
  cpu::run_on_any_processor();
  cpu::works_alone = true;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return started_ >= end_ || started_ < taken_ + std::ssize(ready_); });
    if (started_ >= end_) return;
    const int64_t number = started_++;
    lock.unlock();
    Outcome outcome;
    try {
      outcome.item = make_(number);
    } catch (...) {
      outcome.error = std::current_exception();
    }
    lock.lock();
    slot(number) = std::move(outcome);
    changed_.notify_all();
  }
}

void Prefetcher::stop() {
  {
    const std::scoped_lock lock(mutex_);
    end_ = 0;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

}  // namespace lacuna::data
