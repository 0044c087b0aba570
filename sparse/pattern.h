#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "lacuna/sparse/entry_list.h"
#include "lacuna/sparse/groups.h"

namespace lacuna {

/// The row-major position of each entry in an array of the given sizes.
DenseTensor ravel(IntArrayRef sizes, const Coordinates& coordinates);

/// The inverse of ravel().
Coordinates unravel(IntArrayRef sizes, const DenseTensor& keys);

/// Which entries a sparse tensor stores: in bounds, in row-major order, and without repeats.
class Pattern : public EntryList {
 public:
  /// From row-major positions that ascend strictly.
  static Pattern from_keys(IntArrayRef sizes, const DenseTensor& keys);

  /// From the offsets of a matrix's rows, in each of which the columns ascend strictly.
  static Pattern from_offsets(const DenseTensor& offsets, const DenseTensor& columns,
                              int64_t column_count) {
    return Pattern(EntryList(offsets, columns, column_count, /*is_canonical=*/true));
  }

  /// From valid coordinates that are in row-major order, without repeats.
  static Pattern from_sorted(IntArrayRef sizes, const Coordinates& coordinates) {
    return Pattern(EntryList(sizes, coordinates));
  }

  /// From a list that is canonical.
  static Pattern of(const EntryList& canonical) { return Pattern(canonical); }

  /// From valid coordinates in any order, with repeats. Group i lists the coordinates that were
  /// merged into entry i.
  static std::pair<Pattern, Groups> from_coordinates(IntArrayRef sizes,
                                                     const Coordinates& coordinates);

  /// The row-major position of each entry.
  DenseTensor keys() const { return ravel(sizes(), coordinates()); }

  Pattern transposed() const { return Pattern(EntryList::transposed()); }
  /// The entries at some positions, which ascend.
  Pattern subset(const DenseTensor& entries) const;

  Pattern to(Device device) const;
  bool equals(const Pattern& other) const;

  /// The entries that two patterns of one shape have in common, and their positions in each.
  struct Common {
    DenseTensor here;
    DenseTensor there;
  };
  Common intersect(const Pattern& other) const;

 private:
  friend class WeakPattern;

  explicit Pattern(EntryList canonical) : EntryList(std::move(canonical)) {}
};

/// Refers to a pattern without keeping it alive.
class WeakPattern {
 public:
  explicit WeakPattern(const Pattern& pattern) : shared_(pattern.shared_), side_(pattern.side_) {}

  /// The pattern, unless it has died.
  std::optional<Pattern> lock() const {
    if (auto shared = shared_.lock()) return Pattern(EntryList(std::move(shared), side_));
    return std::nullopt;
  }

 private:
  std::weak_ptr<EntryList::Shared> shared_;
  const EntryList::Side* side_;
};

}  // namespace lacuna
