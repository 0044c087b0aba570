#pragma once

#include <cstdint>
#include <utility>

#include "lacuna/sparse/pattern.h"
#include "lacuna/tensor/types/layout.h"

namespace lacuna {

/// A pattern together with a layout: everything about a sparse tensor but its values.
///
/// COO and CSR share one pattern, and CSC holds the pattern of the transpose. This class hides
/// that: `dim` always means a dimension of the tensor, and entries come in the layout's own order.
class Sparsity {
 public:
  Sparsity(Pattern pattern, Layout layout) : pattern_(std::move(pattern)), layout_(layout) {}

  const Pattern& pattern() const { return pattern_; }
  Layout layout() const { return layout_; }
  bool by_column() const { return layout_ == kSparseCsc; }

  int64_t dim() const { return pattern_.dim(); }
  int64_t nnz() const { return pattern_.count(); }
  int64_t size(int64_t dim) const { return pattern_.sizes()[axis(dim)]; }
  const DenseTensor& coordinate(int64_t dim) const { return pattern_.coordinate(axis(dim)); }
  const Groups& groups(int64_t dim) const { return pattern_.groups(axis(dim)); }

  Dims sizes() const { return by_column() ? Dims{size(0), size(1)} : pattern_.sizes().dims(); }

  Coordinates coordinates() const {
    return by_column() ? Coordinates{coordinate(0), coordinate(1)} : pattern_.coordinates();
  }

  /// The row-major position of each entry.
  DenseTensor positions() const { return ravel(sizes(), coordinates()); }

  Sparsity to(Device device) const { return {pattern_.to(device), layout_}; }

  /// The transpose of a matrix, with the entries in the same order.
  Sparsity flipped() const { return {pattern_, by_column() ? kSparseCsr : kSparseCsc}; }

  /// Whether both have the same pattern object and order of entries, so that they can share values.
  bool shares_entries_with(const Sparsity& other) const {
    return pattern_.is(other.pattern_) && by_column() == other.by_column();
  }

  /// The same, by comparing the entries if need be.
  bool has_entries_of(const Sparsity& other) const {
    return by_column() == other.by_column() && pattern_.equals(other.pattern_);
  }

  bool is(const Sparsity& other) const {
    return pattern_.is(other.pattern_) && layout_ == other.layout_;
  }

  /// The same entries in another sparse layout, with the permutation that gives each one's position
  /// in this layout. The permutation is undefined if the order does not change.
  std::pair<Sparsity, DenseTensor> in_layout(Layout layout) const {
    if ((layout == kSparseCsc) == by_column()) return {{pattern_, layout}, {}};
    return {{pattern_.transposed(), layout}, pattern_.groups(1).order()};
  }

  /// As Pattern::from_coordinates, for a tensor's own sizes and coordinates.
  static std::pair<Sparsity, Groups> from_coordinates(Dims sizes, Coordinates coordinates,
                                                      Layout layout) {
    if (layout == kSparseCsc) {
      std::swap(sizes[0], sizes[1]);
      std::swap(coordinates[0], coordinates[1]);
    }
    auto [pattern, groups] = Pattern::from_coordinates(sizes, coordinates);
    return {{std::move(pattern), layout}, groups};
  }

 private:
  int64_t axis(int64_t dim) const { return by_column() ? 1 - dim : dim; }

  Pattern pattern_;
  Layout layout_;
};

}  // namespace lacuna
