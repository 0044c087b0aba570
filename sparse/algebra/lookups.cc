#include "lacuna/sparse/algebra/lookups.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/row_fold.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::sparse {
namespace {

constexpr std::string_view kBackward = "backward";

DenseTensor joined(const std::vector<DenseTensor>& parts) {
  return parts.size() == 1 ? parts[0] : dense::cat(kBackward, parts, 0);
}

DenseTensor summable(const DenseTensor& x) { return is_summable_in_place(x) ? x : readable(x); }

DenseTensor keys_of(const Lookup& use, int64_t rows) {
  if (use.frozen_row < 0) return use.ids;
  return dense::map<fn::Where>(
      kBackward, dense::map<fn::Equal>(kBackward, use.ids, dense::number(use.frozen_row)),
      dense::number(rows), use.ids);
}

// The upstream gradients of several lookups, one below another. One that several share, as the
// terms of a sum do, is there once.
class Stack {
 public:
  explicit Stack(const std::vector<Lookup>& uses) {
    std::unordered_map<const std::byte*, size_t> last_at;
    for (const Lookup& use : uses) {
      const DenseTensor& x = use.upstream;
      size_t& earlier = last_at.try_emplace(x.data(), firsts_.size()).first->second;
      if (earlier < firsts_.size() && uses[earlier].upstream.sizes() == x.sizes() &&
          uses[earlier].upstream.strides() == x.strides()) {
        firsts_.push_back(firsts_[earlier]);
        continue;
      }
      earlier = firsts_.size();
      firsts_.push_back(std::exchange(rows_, rows_ + x.size(0)));
      parts_.push_back(x);
    }
  }

  DenseTensor matrix() const { return summable(joined(parts_)); }

  // Each entry's row here. Undefined if that is its own number.
  DenseTensor sources(const std::vector<Lookup>& uses) const {
    const auto has_matrix = [](const Lookup& use) { return use.matrix.has_value(); };
    if (parts_.size() == uses.size() && std::ranges::none_of(uses, has_matrix)) return {};
    const DType index = dense::index_dtype(rows_);
    DenseTensor numbers;
    std::vector<DenseTensor> each;
    for (size_t i = 0; i < uses.size(); ++i) {
      if (const auto& matrix = uses[i].matrix) {
        const DenseTensor own = dense::cast(matrix->t().column_of_each(), index);
        each.push_back(
            firsts_[i] == 0 ? own : dense::map<fn::Add>(kBackward, own, dense::number(firsts_[i])));
        continue;
      }
      if (!numbers.defined()) numbers = dense::arange(rows_, 0, 1, index, parts_[0].device());
      each.push_back(dense::slice(numbers, 0, firsts_[i], uses[i].ids.numel()));
    }
    return joined(each);
  }

 private:
  std::vector<DenseTensor> parts_;
  std::vector<int64_t> firsts_;  // for each lookup, the row at which its gradient starts
  int64_t rows_ = 0;
};

// Undefined if all are ones.
DenseTensor weights_of(const Lookups& lookups) {
  const auto has_weights = [](const Lookup& use) { return use.weights.defined(); };
  if (std::ranges::none_of(lookups.uses, has_weights)) return {};
  std::vector<DenseTensor> each;
  each.reserve(lookups.uses.size());
  for (const Lookup& use : lookups.uses) {
    each.push_back(has_weights(use)
                       ? use.weights
                       : dense::full(use.ids.numel(), 1, lookups.dtype(), lookups.device()));
  }
  return dense::contiguous(joined(each), compute_dtype(lookups.dtype()));
}

}  // namespace

SortedLookups SortedLookups::of_rows(const dense::RowGradient& gradient, int64_t rows) {
  SortedLookups entries = {};
  if (gradient.rows.defined()) entries.groups = Groups::of_sorted(gradient.rows, rows);
  entries.upstream = summable(gradient.values);
  return entries;
}

int64_t Lookups::entries() const {
  int64_t total = 0;
  for (const Lookup& use : uses) total += use.ids.numel();
  return total;
}

int64_t Lookups::numel() const {
  int64_t total = 0;
  for (const Lookup& use : uses) total += use.ids.numel() + use.upstream.numel();
  return total;
}

SortedLookups Lookups::sorted() const {
  const Stack stack(uses);
  SortedLookups entries = {};
  entries.upstream = stack.matrix();
  entries.weights = weights_of(*this);
  entries.has_frozen_rows =
      std::ranges::any_of(uses, [](const Lookup& use) { return use.frozen_row >= 0; });

  // A pattern keeps its transpose, which is these entries in order.
  if (const auto& matrix = uses[0].matrix;
      uses.size() == 1 && matrix && matrix->entries.is_canonical() && !entries.has_frozen_rows) {
    entries.groups = matrix->t().row_groups();
    entries.sources = by_row(matrix->t()).coordinate(1);
    entries.weight_order = matrix->t().weight_order();
    return entries;
  }

  std::vector<DenseTensor> keys;
  keys.reserve(uses.size());
  for (const Lookup& use : uses) keys.push_back(keys_of(use, sizes[0]));
  const DenseTensor sources = stack.sources(uses);
  const bool is_weighted = entries.weights.defined();
  const Groups groups(joined(keys), sizes[0] + entries.has_frozen_rows,
                      is_weighted ? DenseTensor() : sources);
  entries.groups = groups;
  entries.sources = groups.order();
  if (is_weighted) {
    entries.weight_order = groups.order();
    entries.sources =
        groups.order().defined() ? dense::take_rows(sources, groups.order()) : sources;
  }
  return entries;
}

SparseTensor Lookups::summed() const {
  const SortedLookups entries = sorted();
  const Groups& groups = *entries.groups;  // NOLINT(bugprone-unchecked-optional-access): it is set
  const RowLists rows = {groups.size(), groups.members(), groups.offsets(), entries.sources,
                         entries.weight_order};
  const RowFold sums(Fold::kSum, rows, entries.weights, entries.upstream);
  sums.run();
  const int64_t count =
      groups.size() - (entries.has_frozen_rows &&
                       dense::item(groups.keys(), groups.size() - 1).to<int64_t>() == sizes[0]);
  return {row_sparsity(dense::slice(groups.keys(), 0, 0, count), sizes[0]),
          dense::slice(sums.out(), 0, 0, count)};
}

// A pass over all rows dwarfs the gradient, so the CPU has nothing to gain there. CUDA's kernel is
// compiled for 32-bit sources.
bool LookupUpdate::is_possible(const Lookups& lookups, bool all_rows) {
  if (lookups.device().is_cpu()) return !all_rows;
  int64_t rows = 0;
  for (const Lookup& use : lookups.uses) rows += larger(use.ids.numel(), use.upstream.size(0));
  const int64_t row_bytes = product(IntArrayRef(lookups.sizes).slice(1)) * element_size(kDouble);
  return dense::index_dtype(larger(rows, row_bytes)) == kInt;
}

LookupUpdate::LookupUpdate(SortedLookups entries, RowStep step)
    : entries_(std::move(entries)), step_(step) {
  const Launch launch("update", entries_.upstream.device());
  if (launch.device().is_cuda() && entries_.sources.defined())
    entries_.sources = dense::cast(entries_.sources, kInt);
  workspace_ = backend_of(launch).sum_long_rows(arguments(launch, {}));
}

DenseTensor LookupUpdate::listed_rows() const {
  const std::optional<Groups>& groups = entries_.groups;
  if (!groups) return {};
  return entries_.upstream.device().is_cuda() ? groups->sorted_keys() : groups->keys();
}

void LookupUpdate::apply(const dense::UpdateTarget& target) const {
  const Launch launch("update", entries_.upstream.device());
  const int64_t width = product(entries_.upstream.sizes().slice(1));
  backend_of(launch).update_rows(arguments(launch, target.arguments(launch, width)), *workspace_);
}

LookupUpdateArgs LookupUpdate::arguments(const Launch& launch, UpdateArgs update) const {
  const auto& [groups, sources, weights, weight_order, upstream, has_frozen_rows] = entries_;
  const int64_t count = groups ? groups->members() : upstream.size(0);
  const bool has_offsets = groups && !launch.device().is_cuda();
  update.listed = has_offsets ? groups->size() : count;
  update.listed_rows = launch.read(listed_rows());
  return {{.fold = Fold::kSum,
           .out = {nullptr, compute_dtype(upstream.dtype())},
           .offsets = launch.read(has_offsets ? groups->offsets() : DenseTensor()),
           .columns = launch.read(sources),
           .weights = launch.read(weights),
           .weight_order = launch.read(weight_order),
           .dense = launch.read(upstream),
           .start = {},
           .rows = update.listed,
           .entries = count,
           .dense_rows = upstream.size(0),
           .width = product(upstream.sizes().slice(1)),
           .dense_stride = row_stride_of(upstream),
           .pattern = nullptr},
          update,
          step_};
}

}  // namespace lacuna::sparse
