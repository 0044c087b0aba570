#include "lacuna/engine/accumulation.h"

#include <array>
#include <utility>

#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/modes.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::engine {
namespace {

// When a dense and a sparse gradient meet, the dense one is the accumulator, whichever came first.
// The sparse one is scattered into it in time proportional to its entries.
bool can_absorb(const Variable& total, const Variable& term) {
  return is_reusable(total) &&
         (!total.is_sparse() || are_aligned(value_of(kBackward, total), value_of(kBackward, term)));
}

void order_after_users(const Variable& grad) {
  value_of(kBackward, grad).stored().storage()->order_after_users();
}

}  // namespace

bool is_reusable(const Variable& grad) {
  const DenseTensor& stored = value_of(kBackward, grad).stored();
  return grad.use_count() == 1 && stored.storage()->use_count() == 1 && stored.is_contiguous() &&
         !stored.storage()->is_borrowed() && !grad.requires_grad() && !grad_is_enabled;
}

Variable own(Variable grad) {
  if (!is_reusable(grad)) return add({&grad, 1});
  mark_view(grad, false);
  value_of(kBackward, grad).stored().storage()->mark_excerpt(false);
  return grad;
}

Accumulation::Accumulation(Variable& held, Variable incoming)
    : held_(held), device_(incoming.device()) {
  const DeviceGuard guard(device_);
  // Another pass may have written a leaf's gradient, and a node that was handed the same memory may
  // still be reading it.
  if (held.defined()) order_after_users(held);
  if (!held.defined()) {
    total_ = std::move(incoming);
  } else if (can_absorb(held, incoming)) {
    addend_.emplace(value_of(kBackward, held), value_of(kBackward, incoming));
  } else if (can_absorb(incoming, held)) {
    order_after_users(incoming);
    addend_.emplace(value_of(kBackward, incoming), value_of(kBackward, held));
    total_ = std::move(incoming);
  } else {
    total_ = add(std::array{held, std::move(incoming)});
  }
}

void Accumulation::commit() {
  const DeviceGuard guard(device_);
  if (total_.defined()) std::swap(held_, total_);
  if (addend_) addend_->add_into(value_of(kBackward, held_));
}

}  // namespace lacuna::engine
