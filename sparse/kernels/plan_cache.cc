#include "lacuna/sparse/kernels/plan_cache.h"

#include <pthread.h>

#include <algorithm>
#include <list>
#include <utility>

#include "lacuna/tensor/runtime/internal/drop_plans.h"

namespace lacuna {

// The plans of all patterns, most recently used first. A plan is never destroyed under the lock,
// since it may hold the last reference to another pattern, whose plans then go too.
class PlanCache::Registry {
 public:
  struct Entry {
    const PlanCache* owner;
    Plan::Key key;
    std::shared_ptr<Plan> plan;
    int64_t kept_entries;
  };

  static Registry& instance() {
    static auto* const registry = new Registry;  // never destroyed, for static destructors
    return *registry;
  }

  std::shared_ptr<Plan> find(const PlanCache* owner, const Plan::Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        entries_, [&](const Entry& each) { return each.owner == owner && each.key == key; });
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->plan;
  }

  void add(const Entry& entry) {
    int64_t plans = 0;
    int64_t kept_entries = entry.kept_entries;
    drop_if([&](const Entry& each) {
      if (each.owner == entry.owner && each.key == entry.key) return true;
      kept_entries += each.kept_entries;
      return ++plans >= kMostPlans || (each.kept_entries > 0 && kept_entries > kMostKeptEntries);
    });
    std::list added = {entry};
    const std::scoped_lock lock(mutex_);
    entries_.splice(entries_.begin(), added);
  }

  template <class Test>
  void drop_if(const Test& is_dropped) noexcept {
    std::list<Entry> dropped;
    const std::scoped_lock lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      if (const auto entry = next++; is_dropped(*entry))
        dropped.splice(dropped.end(), entries_, entry);
    }
  }

 private:
  static constexpr int64_t kMostPlans = 1024;

  Registry() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
    drop_plans = [](Device device) {
      instance().drop_if([&](const Entry& each) { return each.owner->device_ == device; });
    };
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
};

PlanCache::~PlanCache() {
  if (!is_registered_) return;
  Registry::instance().drop_if(
      [&](const Registry::Entry& each) { return each.owner == this || each.key.partner == this; });
}

std::shared_ptr<Plan> PlanCache::find(const Plan::Key& key) const {
  return is_registered_ ? Registry::instance().find(this, key) : nullptr;
}

void PlanCache::keep(const Plan::Key& key, std::shared_ptr<Plan> plan, int64_t kept_entries) const {
  // A minimum cost for each product limits how many are kept, and so how deeply their destructors
  // can nest.
  constexpr int64_t kLeastCost = kMostKeptEntries / 64;
  Registry& registry = Registry::instance();
  is_registered_ = true;
  if (key.partner) key.partner->is_registered_ = true;
  registry.add(
      {this, key, std::move(plan), kept_entries > 0 ? std::max(kept_entries, kLeastCost) : 0});
}

}  // namespace lacuna
