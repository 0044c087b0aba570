#include "lacuna/sparse/entry_list.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna {

EntryList::EntryList(IntArrayRef sizes, const Coordinates& coordinates)
    : shared_(std::make_shared<Shared>(sizes, coordinates[0].numel(), coordinates[0].device())),
      side_(&shared_->original) {
  shared_->is_canonical = true;
  for (int64_t d = 0; d < dim(); ++d) side_->axes[d].coordinate.set(kept(coordinates[d]));
}

EntryList::EntryList(const DenseTensor& offsets, const DenseTensor& columns, int64_t column_count,
                     bool is_canonical)
    : shared_(std::make_shared<Shared>(Dims{offsets.numel() - 1, column_count}, columns.numel(),
                                       columns.device())),
      side_(&shared_->original) {
  shared_->is_canonical = is_canonical;
  side_->offsets.set(kept(offsets));
  side_->axes[1].coordinate.set(kept(columns));
}

const DenseTensor& EntryList::coordinate(int64_t dim) const {
  return side_->axes[dim].coordinate.get([&] {
    // A list that is not a transpose lacks a coordinate only if it was made from CSR offsets, and
    // then it lacks the rows.
    if (is_original()) return kept(dense::label_segments(offsets(), count()));
    const EntryList source = original();
    const DenseTensor& unordered = source.coordinate(1 - dim);
    const DenseTensor& order = source.groups(1).order();
    return order.defined() ? kept(dense::take_rows(unordered, order)) : unordered;
  });
}

Coordinates EntryList::coordinates() const {
  Coordinates all;
  for (int64_t d = 0; d < dim(); ++d) all.push_back(coordinate(d));
  return all;
}

const DenseTensor& EntryList::offsets() const {
  return side_->offsets.get([&] { return kept(groups(0).offsets_of_all()); });
}

const dense::Segments& EntryList::rows_on_host() const {
  return side_->rows_on_host.get([&] {
    return dense::Segments{dense::to_device(offsets(), kCPU),
                           dense::to_device(coordinate(1), kCPU)};
  });
}

const Groups& EntryList::groups(int64_t dim) const {
  return side_->axes[dim].groups.get([&] {
    if (dim > 0) return Groups(coordinate(dim), sizes()[dim]);
    return is_original() ? Groups::of_sorted(coordinate(0), sizes()[0])
                         : original().groups(1).sorted();
  });
}

EntryList EntryList::transposed() const {
  if (!is_original()) return original();
  return {shared_, &shared_->transpose.get(
                       [&] { return Side({sizes()[1], sizes()[0]}, count(), device()); })};
}

}  // namespace lacuna
