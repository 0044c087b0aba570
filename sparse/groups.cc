#include "lacuna/sparse/groups.h"

#include <utility>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna {

Groups::Groups(const DenseTensor& keys, int64_t bound) {
  dense::Sorted sorted =
      dense::is_sorted(keys) ? dense::Sorted{keys, {}} : dense::sort_keys(keys, bound);
  State& state = *state_;
  state.members = keys.numel();
  state.order = kept(std::move(sorted.order));
  state.offsets = kept(dense::run_offsets(sorted.keys));
  state.keys = kept(std::move(sorted.keys));
  if (state.offsets.defined()) {
    const DenseTensor starts = dense::slice(state.offsets, 0, 0, state.offsets.numel() - 1);
    state.keys = kept(dense::take_rows(state.keys, starts));
  }
}

DenseTensor Groups::offsets_of_all(int64_t bound) const {
  const DenseTensor each_key =
      dense::arange(bound + 1, 0, 1, dense::index_dtype(bound), keys().device());
  const DenseTensor groups_before = dense::count_below(keys(), each_key);
  return offsets().defined() ? dense::take_rows(offsets(), groups_before) : groups_before;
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
  result.state_->keys = keys();
  result.state_->offsets = offsets();
  return result;
}

Groups::Matches Groups::match(const DenseTensor& wanted) const {
  dense::Segments taken =
      dense::take_segments({offsets(), order()}, dense::find(keys(), wanted), members());
  return {dense::label_segments(taken.offsets, taken.members.numel()), std::move(taken.members)};
}

}  // namespace lacuna
