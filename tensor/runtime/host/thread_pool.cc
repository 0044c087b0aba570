#include "lacuna/tensor/runtime/host/thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "lacuna/tensor/runtime/host/processors.h"
#include "lacuna/tensor/runtime/host/size_class.h"
#include "lacuna/tensor/runtime/host/thread_state.h"
#include "lacuna/tensor/runtime/threads.h"

namespace lacuna::cpu {
namespace {

// Long enough to bridge the gaps between the kernels of one step: waking a sleeper costs more than
// most of them take.
constexpr auto kSpinTime = std::chrono::microseconds(200);

// Polls `ready` a few times, then offers the processor to whoever needs it.
template <class Ready>
bool poll(const Ready& ready) {
  for (int i = 0; i < 64; ++i) {
    if (ready()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  std::this_thread::yield();
  return false;
}

class ThreadPool {
 public:
  // Runs the job unless the pool is taken.
  bool try_run(uint32_t count, ChunkFunction function, const void* context, int workers) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    staff(workers);
    function_ = function;
    context_ = context;
    arithmetic_ = ArithmeticMode::of_this_thread();
    unfinished_.store(count, std::memory_order_relaxed);
    unclaimed_.store({0, count});
    if (sleepers_.load() > 0) wake(job_posted_);

    work(/*from_front=*/true);
    while (!poll([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
    }
    const std::exception_ptr error = std::exchange(error_, nullptr);
    taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct alignas(uint64_t) Range {
    bool empty() const { return front == back; }

    uint32_t front;
    uint32_t back;
  };

  void staff(int workers) noexcept {
    if (on_duty_.load(std::memory_order_relaxed) == workers) return;
    on_duty_.store(workers);
    wake(duty_changed_);
    const SignalsBlocked inherited_by_workers;
    try {
      for (; started_ < workers; ++started_) {
        std::thread([this, id = started_] { serve(id); }).detach();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the job
    }
  }

  void wake(std::condition_variable& sleepers) {
    const std::scoped_lock lock(mutex_);
    sleepers.notify_all();
  }

  [[noreturn]] void serve(int id) {
    run_on_any_processor();
    const auto has_job = [&] { return !unclaimed_.load().empty(); };
    const auto on_duty = [&] { return id < on_duty_.load(); };
    while (true) {
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (!poll(has_job)) {
        if (std::chrono::steady_clock::now() < deadline) continue;
        std::unique_lock lock(mutex_);
        ++sleepers_;
        if (!has_job()) job_posted_.wait(lock);
        --sleepers_;
        break;
      }
      if (!on_duty()) {
        std::unique_lock lock(mutex_);
        duty_changed_.wait(lock, on_duty);
      }
      work(/*from_front=*/false);
    }
  }

  // The caller claims chunks from the front and workers from the back, so that from one kernel to
  // the next a thread tends to get the data that is already in its cache. Each claim is a fraction
  // of what is left (guided self-scheduling): the long early ranges stream through memory, and the
  // short late ones balance the load.
  Range claim(bool from_front) {
    const auto parts =
        3 * static_cast<uint32_t>(smaller(on_duty_.load(std::memory_order_relaxed), 1024) + 1);
    Range range = unclaimed_.load(std::memory_order_relaxed);
    while (!range.empty()) {
      const uint32_t count = 1 + (range.back - range.front - 1) / parts;
      const uint32_t cut = from_front ? range.front + count : range.back - count;
      const Range front = {range.front, cut};
      const Range back = {cut, range.back};
      if (unclaimed_.compare_exchange_weak(range, from_front ? back : front))
        return from_front ? front : back;
    }
    return range;
  }

  // A worker reads the job only after claiming chunks, and the job cannot end until they are
  // reported finished, so it stays valid.
  void work(bool from_front) {
    uint32_t finished = 0;
    for (Range run = claim(from_front); !run.empty(); run = claim(from_front)) {
      if (!from_front && finished == 0) arithmetic_.adopt();
      try {
        for (uint32_t chunk = run.front; chunk < run.back; ++chunk) function_(context_, chunk);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (!error_) error_ = std::current_exception();
      }
      finished += run.back - run.front;
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }

  alignas(kCacheLine) std::atomic<Range> unclaimed_ = Range{0, 0};
  ChunkFunction function_ = nullptr;
  const void* context_ = nullptr;
  ArithmeticMode arithmetic_ = {};
  std::atomic<uint32_t> unfinished_ = 0;

  alignas(kCacheLine) std::atomic<int> on_duty_ = 0;
  std::atomic<int> sleepers_ = 0;

  alignas(kCacheLine) std::atomic<bool> taken_ = false;
  int started_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable duty_changed_;
};

// Never destroyed, so that kernels run in static destructors. A forked child has none of the
// threads, so it starts over.
ThreadPool& thread_pool() {
  alignas(ThreadPool) static std::byte memory[sizeof(ThreadPool)];
  static ThreadPool* const pool = [] {
    pthread_atfork(nullptr, nullptr, [] { new (memory) ThreadPool; });
    return new (memory) ThreadPool;
  }();
  return *pool;
}

}  // namespace

void run_chunks(uint32_t count, ChunkFunction function, const void* context) {
  const int workers = works_alone ? 0 : get_num_threads() - 1;
  if (workers > 0 && thread_pool().try_run(count, function, context, workers)) return;
  for (uint32_t chunk = 0; chunk < count; ++chunk) function(context, chunk);
}

}  // namespace lacuna::cpu
