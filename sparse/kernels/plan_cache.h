#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "lacuna/tensor/runtime/stream.h"
#include "lacuna/tensor/support/scoped.h"
#include "lacuna/tensor/types/dtype.h"

namespace lacuna {

class PlanCache;

/// What has been worked out for one use of a pattern. It may not hold that pattern or its partner.
class Plan : Scoped {
 public:
  struct Key {
    bool operator==(const Key&) const = default;

    std::string_view purpose;
    DType dtype = kFloat;
    int64_t width = 0;
    Stream stream = {};
    const PlanCache* partner = nullptr;  // of a second pattern that the plan depends on
  };

  virtual ~Plan() = default;

 private:
  friend class PlanCache;

  std::mutex in_use_;
};

/// A pattern's plans. They are dropped when the pattern or their partner dies, by `empty_cache`,
/// and, least recently used first, when the plans of all patterns together exceed the limits.
class PlanCache : Scoped {
 public:
  /// The limit on the entries of products that plans keep alive. Other plans cost no more than the
  /// entries of their own pattern, so only their number is limited.
  static constexpr int64_t kMostKeptEntries = int64_t{1} << 24;

  explicit PlanCache(Device device) : device_(device) {}
  ~PlanCache();

  /// Returns the plan for a key, or null.
  std::shared_ptr<Plan> find(const Plan::Key& key) const;

  /// Keeps a plan, in place of any other for its key.
  void keep(const Plan::Key& key, std::shared_ptr<Plan> plan, int64_t kept_entries = 0) const;

  /// Calls `use` with the plan for a key, which `make` returns if there is none. No other thread
  /// uses the plan meanwhile.
  template <class Make, class Use>
  auto with_plan(const Plan::Key& key, const Make& make, const Use& use) const {
    std::shared_ptr<Plan> plan = find(key);
    if (!plan) keep(key, plan = make());
    const std::scoped_lock lock(plan->in_use_);
    return use(static_cast<decltype(*make())>(*plan));
  }

 private:
  class Registry;

  Device device_;
  mutable std::atomic<bool> is_registered_ = false;
};

}  // namespace lacuna
