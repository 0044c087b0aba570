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

/// A checkpointed section of a forward pass, whose nodes keep no saved values. When a node needs
/// one, the section runs again with the same random numbers, and the values that it saves fill the
/// slots in the same order. Each must match its fingerprint from the first run, so the gradient is
/// exactly that of the first run.
class Recomputation : public RefCounted {
 public:
  /// The innermost one that is running on this thread, or null.
  static Recomputation* running() { return running_; }

  /// Called when a node saves a value. Returns the slot from which to take it later, or nothing if
  /// the node must keep the value itself.
  std::optional<size_t> intercept(const Variable& variable, const Node& owner);

  /// Returns the value of a slot, recomputing it if necessary, and empties the slot.
  ///
  /// A pass with create_graph instead keeps all the values and releases the function. Its graph may
  /// end up in the gradient of a leaf that the function captures, which would be a reference cycle.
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
  // What a recomputed value is checked against: usually a fingerprint. A parameter may be a huge
  // table, so it is kept by reference instead, and hashed only if the rerun saves different memory.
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
