#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "lacuna/tensor/dtype.h"
#include "lacuna/tensor/stream.h"

namespace lacuna {

/// What a back end has worked out for one use of a pattern.
class Plan {
 public:
  struct Key {
    bool operator==(const Key&) const = default;

    int routine;  // in the back end's own numbering
    DType dtype;
    int64_t width;
    Stream stream;
  };

  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;
};

/// A pattern's most recently made plans.
class PlanCache {
 public:
  /// Calls `use` with the plan for a key, which `make` returns if there is none. No other thread
  /// has the plan meanwhile.
  template <class Make, class Use>
  void with_plan(const Plan::Key& key, const Make& make, const Use& use) const {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(plans_, key, &Entry::key);
    if (found == plans_.end()) {
      if (plans_.size() == kCapacity) plans_.pop_back();
      found = plans_.insert(plans_.begin(), {key, make()});
    }
    use(static_cast<decltype(*make())>(*found->plan));
  }

 private:
  static constexpr size_t kCapacity = 16;

  struct Entry {
    Plan::Key key;
    std::unique_ptr<Plan> plan;
  };

  mutable std::mutex mutex_;
  mutable std::vector<Entry> plans_;
};

}  // namespace lacuna
