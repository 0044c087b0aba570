#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "lacuna/engine/node.h"
#include "lacuna/engine/saved_value.h"
#include "lacuna/engine/variable.h"
#include "lacuna/tensor/random_stream.h"

namespace lacuna::engine {

/// A stretch of a forward pass whose nodes save nothing. When one needs a value, the stretch runs
/// again, with the same random numbers, and what it saves then stands in, in the same order.
class Recomputation : public RefCounted {
 public:
  /// The innermost one that is running on this thread, or null.
  static Recomputation* running() { return running_; }

  /// For a value that a node saves: the slot to ask for later, or none if the node is to keep it.
  std::optional<size_t> intercept(const Value& value, const Node& owner);

  /// The value of a slot, which this forgets.
  Value take(size_t slot, Node& owner);
  void forget(size_t slot) noexcept;

 protected:
  /// Marks the first run, for its scope.
  class FirstRun {
   public:
    explicit FirstRun(Recomputation& stretch)
        : running_scope_(running_, &stretch), random_(stretch.tape_) {}

   private:
    ScopedValue<Recomputation*> running_scope_;
    RandomTape::Recording random_;
  };

  virtual void run_again() = 0;
  [[noreturn]] static void fail_to_repeat();

 private:
  struct Slot {
    Slot(uint64_t first_version, Dims first_sizes)
        : version(first_version), sizes(std::move(first_sizes)) {}

    uint64_t version;
    Dims sizes;
    bool is_wanted = true;
    std::optional<SavedValue> value;
  };

  static inline constinit thread_local Recomputation* running_ = nullptr;

  std::recursive_mutex mutex_;
  std::deque<Slot> slots_;
  std::optional<size_t> next_to_refill_;  // while it runs again
  RandomTape tape_;
};

/// Whether this thread is repeating operations, whose side effects have happened already.
bool is_recomputing();

}  // namespace lacuna::engine
