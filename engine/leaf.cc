#include "lacuna/engine/leaf.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/lookup_gradients.h"
#include "lacuna/engine/modes.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna::engine {

namespace {

int64_t entries_of(const Variable& grad) { return sparse_of(kBackward, grad).sparsity().nnz(); }

// Restores the precision that rounding to a half type lost, except in the elements that the user
// has overwritten since.
Variable with_lost_bits(const Variable& grad, const DenseTensor& unrounded) {
  const DenseTensor& rounded = value_of(kBackward, grad).stored();
  const DenseTensor is_intact =
      dense::map<fn::Equal>(kBackward, dense::cast(unrounded, grad.dtype()), rounded);
  return Variable(
      value_of(kBackward, grad)
          .with_stored(dense::map<fn::Where>(kBackward, is_intact, unrounded, rounded)));
}

void order_after_users(const sparse::Lookups& lookups) {
  for (const sparse::Lookup& use : lookups.uses) {
    for (const DenseTensor* x : {&use.ids, &use.upstream, &use.weights}) {
      if (x->defined()) x->storage()->order_after_users();
    }
  }
}

// Takes the lookups out of the contributions that are such, as ingredients that are their own.
std::vector<sparse::Lookups> take_lookups(std::span<Leaf::Contribution> all) {
  std::vector<sparse::Lookups> taken;
  std::vector<sparse::Lookups*> each;
  for (size_t i = 0; i < all.size(); ++i) {
    const sparse::Lookups* lookups = lookups_of(all[i].grad);
    if (!lookups) continue;
    taken.resize(all.size());
    taken[i] = *lookups;
    each.push_back(&taken[i]);
    all[i].grad = {};
  }
  if (!each.empty()) own_ingredients(each);
  return taken;
}

}  // namespace

Variable Leaf::grad() {
  const std::scoped_lock lock(mutex_);
  if (!total_.pending.empty() || total_.lookups) {
    const ScopedValue<bool> mode(grad_is_enabled, total_.grad.requires_grad());
    total_ = merged({});
    value_of(kBackward, total_.grad).stored().storage()->order_future_users();
  }
  return total_.grad;
}

std::optional<sparse::Lookups> Leaf::lookups() {
  const std::scoped_lock lock(mutex_);
  if (total_.grad.defined() || !total_.lookups) return std::nullopt;
  order_after_users(*total_.lookups);
  return total_.lookups;
}

bool Leaf::is_spoiled() {
  const std::scoped_lock lock(mutex_);
  return cuda::is_spoiled(moment_);
}

void Leaf::set_grad(Variable grad) {
  Total other = {std::move(grad)};
  const std::scoped_lock lock(mutex_);
  std::swap(total_, other);
  moment_ = 0;
}

void Leaf::grow(const Value& value, Variable grad) {
  describe_output(value);
  value.stored().storage()->mark_trained();
  const std::scoped_lock lock(mutex_);
  total_ = {std::move(grad)};
}

void Leaf::add_row_keeper(const std::shared_ptr<RowKeeper>& keeper) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(row_keepers_, [](const auto& each) { return each.expired(); });
  row_keepers_.emplace_back(keeper);
}

std::vector<std::shared_ptr<RowKeeper>> Leaf::row_keepers() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<RowKeeper>> alive;
  for (const auto& each : row_keepers_) {
    if (auto keeper = each.lock()) alive.push_back(std::move(keeper));
  }
  return alive;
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
  std::vector<sparse::Lookups> lookups = take_lookups(contributions);
  for (size_t i = 0; i < contributions.size(); ++i) {
    auto& [leaf, grad] = contributions[i];
    locks.emplace_back(leaf->mutex_);
    Total& total = leaf->total_;
    if (!grad.defined()) {
      const sparse::Lookups& incoming = lookups[i];
      Total& next =
          totals.emplace_back(leaf, leaf->can_keep(incoming) ? total : leaf->merged({})).second;
      append(next.lookups, incoming);
    } else if (!total.lookups && !total.grad.defined()) {
      sums.emplace_back(total.grad, own(std::move(grad)));
    } else if (!total.lookups && leaf->can_postpone(grad)) {
      total.pending.reserve(std::bit_ceil(total.pending.size() + 1));
      postponed.push_back({leaf, own(std::move(grad))});
    } else if (total.lookups || !total.pending.empty() || is_half_type(grad.dtype())) {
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
  for (auto& [leaf, grad] : contributions) {
    if (leaf->stream().device().is_cuda() && !cuda::is_spoiled(leaf->moment_))
      leaf->moment_ = cuda::check_clock();
  }
}

// The lookups of earlier passes are summed once they are many, or once they take more memory than
// the table, if that is large.
bool Leaf::can_keep(const sparse::Lookups& incoming) const {
  constexpr size_t kMostUses = 256;
  constexpr int64_t kLittle = int64_t{1} << 22;
  return !total_.lookups ||
         (total_.lookups->uses.size() < kMostUses &&
          total_.lookups->numel() + incoming.numel() <= larger(product(incoming.sizes), kLittle));
}

// A merge is postponed until as many entries are pending as the gradient already has, so that the
// merges take amortised linear time.
bool Leaf::can_postpone(const Variable& incoming) const {
  return total_.grad.is_sparse() && incoming.is_sparse() && is_reusable(total_.grad) &&
         !incoming.requires_grad() &&
         total_.pending_entries + entries_of(incoming) < entries_of(total_.grad);
}

Leaf::Total Leaf::merged(const Variable& incoming) const {
  const DType dtype = outputs()[0].dtype;
  const DeviceGuard guard(outputs()[0].device);
  std::vector<Variable> terms;
  if (total_.grad.defined()) terms.push_back(total_.grad);
  terms.append_range(total_.pending);
  if (incoming.defined()) terms.push_back(incoming);
  // Earlier passes may have run on other streams.
  for (const Variable& term : terms)
    value_of(kBackward, term).stored().storage()->order_after_users();
  if (total_.lookups) order_after_users(*total_.lookups);

  if (total_.unrounded.defined() && !terms[0].requires_grad())
    terms[0] = with_lost_bits(terms[0], total_.unrounded);
  for (Variable& term : terms) term = cast(term, compute_dtype(dtype));
  Variable sum = terms.size() > 1 ? add(terms) : terms.empty() ? Variable() : terms[0];
  if (total_.lookups) {
    sum = sum.defined() ? add_lookups(std::move(sum), *total_.lookups)
                        : Variable(total_.lookups->summed());
  }
  return {cast(sum, dtype),
          is_half_type(dtype) ? kept(value_of(kBackward, sum).stored()) : DenseTensor()};
}

}  // namespace lacuna::engine
