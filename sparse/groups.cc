#include "lacuna/sparse/groups.h"

#include <utility>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna {

// Asking whether the keys are sorted would make the host wait for a device.
Groups::Groups(const DenseTensor& keys, int64_t bound, const DenseTensor& payloads)
    : Groups(!keys.device().is_cuda() && dense::is_sorted(keys)
                 ? dense::Sorted{keys, payloads}
                 : dense::sort_keys(keys, bound, payloads),
             bound) {}

Groups Groups::of_sorted(const DenseTensor& keys, int64_t bound) {
  return {dense::Sorted{keys, {}}, bound};
}

Groups::Groups(dense::Sorted sorted, int64_t bound) {
  State& state = *state_;
  state.members = sorted.keys.numel();
  state.bound = bound;
  state.order = kept(std::move(sorted.order));
  state.sorted_keys = kept(std::move(sorted.keys));
  if (state.sorted_keys.device().is_cuda()) return;
  runs();
  state.sorted_keys = {};
}

const Groups::Runs& Groups::runs() const {
  return state_->runs.get([&]() -> Runs {
    const DenseTensor starts = kept(dense::run_offsets(sorted_keys()));
    if (!starts.defined()) return {sorted_keys(), {}};
    return {kept(dense::take_rows(sorted_keys(), dense::slice(starts, 0, 0, starts.numel() - 1))),
            starts};
  });
}

DenseTensor Groups::offsets_of_all() const {
  const bool has_each = sorted_keys().defined();
  const DenseTensor& searched = has_each ? sorted_keys() : keys();
  const int64_t bound = state_->bound;
  const DenseTensor before = dense::count_below(
      searched, dense::arange(bound + 1, 0, 1, dense::index_dtype(bound), searched.device()));
  return has_each || !offsets().defined() ? before : dense::take_rows(offsets(), before);
}

const DenseTensor& Groups::segments() const {
  return state_->segments.get([&] {
    if (state_->bound <= 4 * members()) return kept(offsets_of_all());
    if (offsets().defined()) return offsets();
    return kept(dense::arange(members() + 1, 0, 1, dense::index_dtype(members()), keys().device()));
  });
}

DenseTensor Groups::counts() const {
  if (!offsets().defined()) return dense::full(size(), 1, kInt, keys().device());
  return dense::segment_lengths(offsets());
}

const DenseTensor& Groups::membership() const {
  return state_->membership.get(
      [&] { return kept(dense::label_segments(offsets(), members(), order())); });
}

Groups Groups::sorted() const {
  Groups result;
  result.state_->members = members();
  result.state_->bound = state_->bound;
  result.state_->sorted_keys = sorted_keys();
  if (const Runs* known = state_->runs.peek()) result.state_->runs.set(*known);
  return result;
}

Groups::Matches Groups::match(const DenseTensor& wanted) const {
  dense::Segments taken =
      dense::take_segments({offsets(), order()}, dense::find(keys(), wanted), members());
  return {dense::label_segments(taken.offsets, taken.members.numel()), std::move(taken.members)};
}

}  // namespace lacuna
