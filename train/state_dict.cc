#include "lacuna/train/state_dict.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/fingerprint.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna {
namespace {

constexpr std::string_view kOp = "load_state_dict";

std::string describe(const Tensor& x) {
  return to_text(x.is_sparse() ? "sparse " : "", x.dtype(), ' ', x.sizes());
}

const DenseTensor& stored(const Tensor& x) { return value_of(kOp, x).stored(); }
const Storage* storage_of(const Tensor& x) { return stored(x).storage().get(); }

bool is_same_view(const Tensor& a, const Tensor& b) {
  return value_of(kOp, a).is(value_of(kOp, b));
}

bool hold_the_same(const Tensor& a, const Tensor& b) {
  return engine::Fingerprint(value_of(kOp, a)) == engine::Fingerprint(value_of(kOp, b)) ||
         (a.sizes() == b.sizes() && equal(a, b.to(a.device())));
}

// When a dense entry is loaded into a sparse tensor, the tensor keeps its pattern if the entry is
// zero outside it. Otherwise it takes the pattern of the entry's non-zeros.
Tensor in_layout_of(const Tensor& like, const Tensor& x) {
  if (!like.is_sparse()) return x.to_dense();
  if (x.is_sparse() && x.sparse_dim() <= like.sparse_dim())
    return internal::to_layout(internal::with_sparse_dim(kOp, x, like.sparse_dim()), like.layout());
  const Tensor whole = x.to_dense();
  if (!like.is_meta()) {
    Tensor masked = whole.sparse_mask(like);
    if (equal((masked.values() != 0).sum(), (whole != 0).sum())) return masked;
  }
  return internal::to_layout(whole.to_sparse(like.sparse_dim()), like.layout());
}

}  // namespace

Tensor StateLoad::peek(const std::string& name) const {
  const auto entry = unused_.find(name);
  return entry == unused_.end() ? Tensor() : entry->second;
}

Tensor StateLoad::take(const std::string& name, bool required) {
  const auto entry = unused_.extract(name);
  if (entry && entry.mapped().defined()) return Tensor(value_of(kOp, entry.mapped()));
  if (required) keys_.missing_keys.push_back(name);
  return {};
}

Tensor StateLoad::take_like(const std::string& name, const Tensor& like) {
  const Tensor found = take(name);
  return found.defined() ? converted(name, found, like) : found;
}

Tensor StateLoad::converted(const std::string& name, const Tensor& found, const Tensor& like) {
  if (found.sizes() != like.sizes() || !can_cast(found.dtype(), like.dtype())) {
    report(name, "is " + describe(found) + ", but must be " + describe(like));
  } else if (found.is_meta() && !like.is_meta()) {
    report(name, "is on the meta device, and so has no values");
  } else if (const auto misfit = dense::find_misfit(stored(found), like.dtype())) {
    report(name, to_text("holds ", *misfit, ", which does not fit in ", like.dtype()));
  } else {
    return in_layout_of(like,
                        found.to(like.is_meta() ? found.device() : like.device(), like.dtype()));
  }
  return {};
}

std::optional<int64_t> StateLoad::try_take_count(const std::string& name) {
  const Tensor found = take_like(name, empty({}, dtype(kLong).device(kCPU)));
  if (!found.defined()) return std::nullopt;
  if (const auto count = found.item<int64_t>(); count >= 0) return count;
  report(name, "is negative");
  return std::nullopt;
}

void StateLoad::restore(const std::string& name, const Tensor& target) {
  const auto [first, last] = places_by_storage_.equal_range(storage_of(target));
  auto tied = std::find_if(first, last, [&](const auto& each) {
    return is_same_view(places_[each.second].targets[0], target);
  });
  if (tied == last) {
    tied = places_by_storage_.emplace(storage_of(target), places_.size());
    places_.emplace_back();
  }
  Destination& place = places_[tied->second];
  place.names.push_back(name);
  place.targets.push_back(target);

  const Tensor found = take(name, /*required=*/false);
  if (!found.defined()) return;
  if (!place.saved.defined()) {
    place.source = name;
    place.saved = found;
  } else if (!hold_the_same(place.saved, found)) {
    report(name, "differs from " + place.source + ", to which it is tied");
  }
}

Tensor StateLoad::upcoming(const Tensor& target) const {
  const auto [first, last] = places_by_storage_.equal_range(storage_of(target));
  for (const auto& [storage, number] : std::ranges::subrange(first, last)) {
    const Destination& place = places_[number];
    if (place.value.defined() && is_same_view(place.targets[0], target)) return place.saved;
  }
  return target;
}

void StateLoad::prepare(Destination& place) {
  if (!place.saved.defined()) {
    keys_.missing_keys.append_range(place.names);
    return;
  }
  const Tensor& target = place.targets[0];
  Tensor like = target;
  const auto is_target = [&](const Tensor& each) { return each.is_same(target); };
  if (place.saved.dim() > 0 && std::ranges::any_of(resizable_, is_target))
    like = target.new_empty({}).expand(concat(place.saved.size(0), target.sizes().slice(1)));
  const bool is_assignable = place.saved.sizes() == like.sizes() &&
                             place.saved.is_floating_point() == target.is_floating_point();
  place.value =
      options_.assign && is_assignable ? place.saved : converted(place.source, place.saved, like);
  if (!place.value.defined()) return;

  place.is_replaced =
      options_.assign || target.is_meta() || like.sizes() != target.sizes() ||
      (target.is_sparse() &&
       !sparse_of(kOp, target).sparsity().has_entries_of(sparse_of(kOp, place.value).sparsity()));
  if (place.is_replaced ? !std::ranges::all_of(place.targets, &Tensor::is_leaf)
                        : dense::overlaps_itself(stored(target))) {
    report(place.source, place.is_replaced ? "cannot be replaced: it is not a leaf"
                                           : "cannot be written to: it is an expanded view");
  }
  // Clone a value that another part of this load would overwrite before it is copied, and one that
  // the target would keep while the caller still shares its memory.
  const Storage* storage = storage_of(place.value);
  const bool is_shared =
      place.is_replaced ? !options_.assign && (storage->use_count() > 1 || storage->is_borrowed() ||
                                               !stored(place.value).is_contiguous())
                        : places_by_storage_.contains(storage);
  if (is_shared) place.value = place.value.clone();
}

void StateLoad::check() {
  if (!std::exchange(is_checked_, true)) {
    for (Destination& place : places_) prepare(place);
    for (const auto& read : later_reads_) read();
    for (const auto& [name, tensor] : std::exchange(unused_, {}))
      keys_.unexpected_keys.push_back(name);
    if (options_.strict) {
      for (const std::string& name : keys_.missing_keys) report(name, "is missing");
      for (const std::string& name : keys_.unexpected_keys) report(name, "is extra");
    }
  }
  if (!problems_.empty()) fail(kOp, "nothing was loaded, because", problems_);
}

IncompatibleKeys StateLoad::finish() {
  check();
  for (const Destination& place : places_) {
    if (place.is_replaced) {
      for (const Tensor& target : place.targets) target.set_data(place.value);
    } else if (place.value.defined()) {
      dense::copy_into(stored(place.targets[0]), stored(place.value));
      stored(place.targets[0]).storage()->mark_written();
    }
  }
  for (const auto& change : changes_) change();
  return std::move(keys_);
}

StateDict Stateful::state_dict() const {
  StateDict state;
  write_state("", state);
  return state;
}

IncompatibleKeys Stateful::load_state_dict(StateDict state, const LoadOptions& options) {
  StateLoad load(std::move(state), options);
  read_state("", load);
  return load.finish();
}

}  // namespace lacuna
