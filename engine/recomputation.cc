#include "lacuna/engine/recomputation.h"

#include <mutex>
#include <optional>

#include "lacuna/engine/modes.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {
namespace {

constinit thread_local bool recomputing = false;

}  // namespace

bool is_recomputing() { return recomputing; }

Recomputation::Identity::Identity(const Variable& variable)
    : version_(value_of("save", variable).stored().storage()->version()),
      first_(value_of("save", variable)) {
  if (!variable.requires_grad() || !variable.is_leaf())
    first_ = Fingerprint(value_of("save", variable));
}

bool Recomputation::Identity::matches(const Value& value) const {
  if (value.stored().storage()->version() != version_) return false;
  const auto* parameter = std::get_if<Value>(&first_);
  if (parameter && parameter->is(value)) return true;
  return Fingerprint(value) ==
         (parameter ? Fingerprint(*parameter) : std::get<Fingerprint>(first_));
}

std::optional<size_t> Recomputation::intercept(const Variable& variable, const Node& owner) {
  const Value& value = value_of("save", variable);
  const std::scoped_lock lock(mutex_);
  if (!next_to_refill_) {
    slots_.emplace_back(variable);
    return slots_.size() - 1;
  }
  // The rerun saves more values than there are slots only if the first run is still going on, and
  // has started a backward pass of its own.
  if (*next_to_refill_ == slots_.size()) return std::nullopt;
  Slot& slot = slots_[(*next_to_refill_)++];
  if (!slot.identity.matches(value)) fail_to_repeat();
  const ScopedValue<Recomputation*> plainly(running_, nullptr);
  value.stored().storage()->order_future_users();
  if (slot.is_wanted) slot.value.emplace().save(Variable(value), owner);
  return std::nullopt;
}

Value Recomputation::take(size_t slot, Node& owner) {
  const std::scoped_lock lock(mutex_);
  std::optional<SavedValue>& value = slots_[slot].value;
  const bool becomes_permanent = grad_is_enabled && !is_permanent_ && has_finished_first_run();
  if (!value || becomes_permanent) {
    const ScopedValue again(running_, this);
    const ScopedValue<std::optional<size_t>> from_start(next_to_refill_, 0);
    const ScopedValue repeating(recomputing, true);
    const ScopedValue not_the_callers(graph_was_bypassed, false);
    const RandomTape::Replay random(tape_);
    try {
      run_again();
      if (next_to_refill_ != slots_.size()) fail_to_repeat();
    } catch (...) {
      for (Slot& each : slots_) each.value.reset();
      throw;
    }
  }
  if (!value) fail_to_repeat();
  Value taken = value_of("checkpoint", value->unpack(owner));
  is_permanent_ |= becomes_permanent;
  if (becomes_permanent) forget_function();
  if (!is_permanent_) value.reset();
  return taken;
}

void Recomputation::forget(size_t slot) noexcept {
  const std::scoped_lock lock(mutex_);
  slots_[slot].is_wanted = false;
  slots_[slot].value.reset();
}

void Recomputation::fail_to_repeat() {
  fail("checkpoint",
       "the function computed something else when it ran again for backward; it must depend only "
       "on its inputs, on Lacuna's random numbers, and on tensors that have not changed since");
}

}  // namespace lacuna::engine
