#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lacuna/tensor/runtime/host/thread_pool.h"
#include "lacuna/tensor/runtime/threads.h"

namespace lacuna::cpu {

/// Runs independent jobs that each call kernels, such as one for each table of a model. If there
/// are enough small ones, each of those gets a thread to itself, which saves a parallel region for
/// every kernel. The others run in turn, with all threads.
class Jobs {
 public:
  /// Adds job `number`, which handles about so many elements on the CPU.
  void add(size_t number, int64_t work) {
    jobs_.push_back({number, work});
    total_ += work;
  }

  /// Calls `body(number)` for each job, and allocates nothing.
  template <class Body>
  void run(const Body& body) const {
    // A larger job loses little to its parallel regions, and would leave other threads waiting.
    const int64_t ways = smaller(get_num_threads(), 4);
    const int64_t largest = smaller(total_ / ways, 32 * kChunkWork);
    int64_t small_jobs = 0;
    for (const Job& job : jobs_) small_jobs += job.work <= largest;
    const bool shares_out = ways > 1 && small_jobs >= ways && total_ > kChunkWork;
    if (shares_out) {
      parallel_each(std::ssize(jobs_), kChunkWork, [&](int64_t i) {
        if (jobs_[i].work <= largest) body(jobs_[i].number);
      });
    }
    for (const Job& job : jobs_) {
      if (!shares_out || job.work > largest) body(job.number);
    }
  }

 private:
  struct Job {
    size_t number;
    int64_t work;
  };

  std::vector<Job> jobs_;
  int64_t total_ = 0;
};

}  // namespace lacuna::cpu
