#include "lacuna/engine/leaf.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/modes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::engine {

namespace {

constexpr std::string_view kOp = "backward";

int64_t entries_of(const Variable& grad) { return sparse_of(kOp, grad).sparsity().nnz(); }

// Restores the precision that rounding to a half type lost, except in the elements that the user
// has overwritten since.
Variable with_lost_bits(const Variable& grad, const DenseTensor& unrounded) {
  const DenseTensor& rounded = value_of(kOp, grad).stored();
  const DenseTensor is_intact =
      dense::map<fn::Equal>(kOp, dense::cast(unrounded, grad.dtype()), rounded);
  return Variable(
      value_of(kOp, grad).with_stored(dense::map<fn::Where>(kOp, is_intact, unrounded, rounded)));
}

}  // namespace

Variable Leaf::grad() {
  const std::scoped_lock lock(mutex_);
  if (!total_.pending.empty()) {
    const ScopedValue<bool> no_grad(grad_is_enabled, false);
    total_ = merged({});
    value_of(kOp, total_.grad).stored().storage()->order_future_users();
  }
  return total_.grad;
}

void Leaf::set_grad(Variable grad) {
  Total other = {std::move(grad)};
  const std::scoped_lock lock(mutex_);
  std::swap(total_, other);
}

void Leaf::commit(std::span<Contribution> contributions) {
  // Passes on different threads take their locks in one order.
  std::ranges::sort(contributions, {}, &Contribution::leaf);
  std::vector<Accumulation> sums;
  std::vector<Contribution> postponed;
  std::vector<std::pair<Leaf*, Total>> totals;
  std::vector<std::unique_lock<std::mutex>> locks;
  sums.reserve(contributions.size());
  locks.reserve(contributions.size());
  for (auto& [leaf, grad] : contributions) {
    locks.emplace_back(leaf->mutex_);
    Total& total = leaf->total_;
    if (!total.grad.defined()) {
      sums.emplace_back(total.grad, own(std::move(grad)));
    } else if (leaf->can_postpone(grad)) {
      total.pending.reserve(std::bit_ceil(total.pending.size() + 1));
      postponed.push_back({leaf, own(std::move(grad))});
    } else if (!total.pending.empty() || is_half_type(grad.dtype())) {
      totals.emplace_back(leaf, leaf->merged(grad));
    } else {
      sums.emplace_back(total.grad, std::move(grad));
    }
  }

  for (Accumulation& sum : sums) sum.commit();
  for (auto& [leaf, total] : totals) std::swap(leaf->total_, total);
  for (auto& [leaf, grad] : postponed) {
    leaf->total_.pending_entries += entries_of(grad) + 1;
    leaf->total_.pending.push_back(std::move(grad));
  }
}

// A merge is postponed until as many entries are pending as the gradient already has, so that the
// merges take amortised linear time.
bool Leaf::can_postpone(const Variable& incoming) const {
  return total_.grad.is_sparse() && incoming.is_sparse() && is_reusable(total_.grad) &&
         !incoming.requires_grad() &&
         total_.pending_entries + entries_of(incoming) < entries_of(total_.grad);
}

Leaf::Total Leaf::merged(const Variable& incoming) const {
  const DType dtype = total_.grad.dtype();
  const DeviceGuard guard(total_.grad.device());
  std::vector<Variable> terms = {total_.grad};
  terms.insert(terms.end(), total_.pending.begin(), total_.pending.end());
  if (incoming.defined()) terms.push_back(incoming);
  // Earlier passes may have run on other streams.
  for (const Variable& term : terms) value_of(kOp, term).stored().storage()->order_after_users();

  if (total_.unrounded.defined() && !terms[0].requires_grad())
    terms[0] = with_lost_bits(terms[0], total_.unrounded);
  for (Variable& term : terms) term = cast(term, compute_dtype(dtype));
  const Variable sum = add(terms);
  return {cast(sum, dtype),
          is_half_type(dtype) ? kept(value_of(kOp, sum).stored()) : DenseTensor()};
}

}  // namespace lacuna::engine
