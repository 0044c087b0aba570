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

/// Cached analysis for one use of a pattern. It must not own that pattern or its partner, which
/// would then never be freed.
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

/// The plans of one pattern. A plan is dropped when the pattern or its partner is destroyed, by
/// `empty_cache`, or, least recently used first, when the plans of all patterns together exceed the
/// limits.
class PlanCache : Scoped {
 public:
  /// The limit on the total entries of the SpGEMM patterns that plans keep alive. Any other plan is
  /// no larger than its own pattern, so only the number of those is limited.
  static constexpr int64_t kMostKeptEntries = int64_t{1} << 24;

  explicit PlanCache(Device device) : device_(device) {}
  ~PlanCache();

  /// Returns the plan for a key, or null.
  std::shared_ptr<Plan> find(const Plan::Key& key) const;

  /// Keeps a plan, in place of any other for its key.
  void keep(const Plan::Key& key, std::shared_ptr<Plan> plan, int64_t kept_entries = 0) const;

  /// Returns the plan for a key, which `make` returns if there is none. Other threads may use it
  /// too.
  template <class Make>
  auto shared_plan(const Plan::Key& key, const Make& make) const {
    std::shared_ptr<Plan> plan = find(key);
    if (!plan) keep(key, plan = make());
    return std::static_pointer_cast<typename decltype(make())::element_type>(plan);
  }

  /// Calls `use` with that plan, while no other thread does.
  template <class Make, class Use>
  auto with_plan(const Plan::Key& key, const Make& make, const Use& use) const {
    const auto plan = shared_plan(key, make);
    const std::scoped_lock lock(plan->in_use_);
    return use(*plan);
  }

 private:
  class Registry;

  Device device_;
  mutable std::atomic<bool> is_registered_ = false;
};

}  // namespace lacuna
