#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <variant>

#include "lacuna/engine/fingerprint.h"
#include "lacuna/engine/node.h"
#include "lacuna/engine/saved_value.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/random_stream.h"

namespace lacuna::engine {

/// A stretch of a forward pass whose nodes save nothing. When one needs a value, the stretch runs
/// again, with the same random numbers, and what it saves then stands in, in the same order. Each
/// value must have the fingerprint that it first had, so the gradient is exactly that of the first
/// run.
class Recomputation : public RefCounted {
 public:
  /// The innermost one that is running on this thread, or null.
  static Recomputation* running() { return running_; }

  /// For a value that a node saves: the slot to ask for later, or none if the node is to keep it.
  std::optional<size_t> intercept(const Variable& variable, const Node& owner);

  /// The value of a slot, which this forgets.
  ///
  /// A pass that records its own graph makes the values permanent instead, and lets go of the
  /// function. That graph may end up in the gradient of a leaf which the function captures, and
  /// neither would ever be freed.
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
  virtual bool has_finished_first_run() const = 0;
  virtual void forget_function() noexcept = 0;
  [[noreturn]] static void fail_to_repeat();

 private:
  // What a saved value must be again. A parameter, which may be a whole table, is kept instead, and
  // is read only if other memory turns up in its place.
  class Identity {
   public:
    explicit Identity(const Variable& variable);
    bool matches(const Value& value) const;

   private:
    uint64_t version_;
    std::variant<Value, Fingerprint> first_;
  };

  struct Slot {
    explicit Slot(const Variable& first) : identity(first) {}

    Identity identity;
    bool is_wanted = true;
    std::optional<SavedValue> value;
  };

  static inline constinit thread_local Recomputation* running_ = nullptr;

  std::recursive_mutex mutex_;
  std::deque<Slot> slots_;
  std::optional<size_t> next_to_refill_;  // while it runs again
  RandomTape tape_;
  bool is_permanent_ = false;
};

/// Whether this thread is repeating operations, whose side effects have happened already.
bool is_recomputing();

}  // namespace lacuna::engine
