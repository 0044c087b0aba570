#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "lacuna/tensor/dtype.h"
#include "lacuna/tensor/stream.h"

namespace lacuna {

/// What has been worked out for one use of a pattern.
class Plan {
 public:
  struct Key {
    bool operator==(const Key&) const = default;

    std::string_view purpose;
    DType dtype = kFloat;
    int64_t width = 0;
    Stream stream = {};
    const void* partner = nullptr;  // the identity of a second pattern
  };

  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  /// Whether it can never be asked for again.
  virtual bool is_stale() const { return false; }
};

/// A pattern's most recently made plans.
class PlanCache {
 public:
  /// Calls `use` with the plan for a key, which `make` returns if there is none. No other thread
  /// has the plan meanwhile.
  template <class Make, class Use>
  auto with_plan(const Plan::Key& key, const Make& make, const Use& use) const {
    const std::scoped_lock lock(mutex_);
    std::erase_if(plans_, [](const Entry& entry) { return entry.plan->is_stale(); });
    auto found = std::ranges::find(plans_, key, &Entry::key);
    if (found == plans_.end()) {
      if (plans_.size() == kCapacity) plans_.pop_back();
      found = plans_.insert(plans_.begin(), {key, make()});
    }
    return use(static_cast<decltype(*make())>(*found->plan));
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
