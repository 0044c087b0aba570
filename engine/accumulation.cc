#include "lacuna/engine/accumulation.h"

#include <array>
#include <utility>

#include "lacuna/engine/grad_mode.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/tensor/device_guard.h"

namespace lacuna::engine {
namespace {

constexpr std::string_view kOp = "backward";

// The dense one of a dense and a sparse gradient is always the accumulator, whichever came first:
// the sparse one is scattered into it at the cost of its entries.
bool can_absorb(const Variable& total, const Variable& term) {
  return is_reusable(total) &&
         (!total.is_sparse() || are_aligned(total.value(kOp), term.value(kOp)));
}

void order_after_users(const Variable& grad) {
  grad.value(kOp).stored().storage()->order_after_users();
}

}  // namespace

bool is_reusable(const Variable& grad) {
  const DenseTensor& stored = grad.value(kOp).stored();
  return grad.use_count() == 1 && stored.storage()->use_count() == 1 && stored.is_contiguous() &&
         !stored.storage()->is_borrowed() && !grad.requires_grad() && !GradMode::is_enabled();
}

Variable own(Variable grad) {
  if (!is_reusable(grad)) return add({&grad, 1});
  grad.mark_view(false);
  grad.value(kOp).stored().storage()->mark_excerpt(false);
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
    addend_.emplace(held.value(kOp), incoming.value(kOp));
  } else if (can_absorb(incoming, held)) {
    order_after_users(incoming);
    addend_.emplace(incoming.value(kOp), held.value(kOp));
    total_ = std::move(incoming);
  } else {
    total_ = add(std::array{held, std::move(incoming)});
  }
}

void Accumulation::commit() {
  const DeviceGuard guard(device_);
  if (total_.defined()) std::swap(held_, total_);
  if (addend_) addend_->add_into(held_.value(kOp));
}

}  // namespace lacuna::engine
