#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "lacuna/sparse/groups.h"
#include "lacuna/sparse/kernels/plan_cache.h"
#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/support/lazy.h"

namespace lacuna {

/// One index vector for each dimension.
using Coordinates = SmallVector<DenseTensor, 2>;

/// The coordinates of entries in an array, listed row by row. Immutable and cheap to copy.
///
/// Within a row, entries may come in any order and may repeat, as the ids of a bag do; a Pattern is
/// a list that is sorted and has no repeats. Derived data, such as the CSR offsets, is built on
/// first use and cached.
class EntryList {
 public:
  /// From the valid coordinates of a pattern. No one may change them afterwards.
  EntryList(IntArrayRef sizes, const Coordinates& coordinates);

  /// A matrix, from CSR offsets and column indices. It is canonical only if the caller says so.
  EntryList(const DenseTensor& offsets, const DenseTensor& columns, int64_t column_count,
            bool is_canonical = false);

  IntArrayRef sizes() const { return side_->sizes; }
  int64_t dim() const { return std::ssize(sizes()); }
  int64_t count() const { return side_->count; }
  Device device() const { return shared_->device; }

  /// Whether it is a Pattern's: in row-major order, and without repeats.
  bool is_canonical() const { return shared_->is_canonical; }

  const PlanCache& plans() const { return side_->plans; }

  const DenseTensor& coordinate(int64_t dim) const;
  Coordinates coordinates() const;

  /// The CSR offsets. They are the only derived data whose size grows with the number of rows.
  const DenseTensor& offsets() const;

  /// A matrix's offsets and columns on the CPU, for work that only the host does.
  const dense::Segments& rows_on_host() const;

  /// The entries grouped by one coordinate.
  const Groups& groups(int64_t dim) const;

  /// A matrix's entries listed column by column, which is in the order of `groups(1)`.
  /// The transpose of the result is this list itself.
  EntryList transposed() const;

  /// Whether the two are one list, rather than equal ones.
  bool is(const EntryList& other) const { return side_ == other.side_; }

 private:
  friend class WeakPattern;

  struct Axis {
    Lazy<DenseTensor> coordinate;
    Lazy<Groups> groups;
  };

  struct Side {
    Side(IntArrayRef shape, int64_t entries, Device device)
        : sizes(shape.dims()),
          count(entries),
          axes(std::make_unique<Axis[]>(shape.size())),
          plans(device) {}

    Dims sizes;
    int64_t count;
    std::unique_ptr<Axis[]> axes;
    Lazy<DenseTensor> offsets;
    Lazy<dense::Segments> rows_on_host;
    PlanCache plans;
  };

  // A list and its transpose share one lifetime, so that each can return the other without a
  // reference cycle.
  struct Shared {
    Shared(IntArrayRef sizes, int64_t count, Device where)
        : device(where), original(sizes, count, where) {}

    Device device;
    bool is_canonical = false;
    Side original;
    Lazy<Side> transpose;
  };

  EntryList(std::shared_ptr<Shared> shared, const Side* side)
      : shared_(std::move(shared)), side_(side) {}
  bool is_original() const { return side_ == &shared_->original; }
  EntryList original() const { return {shared_, &shared_->original}; }

  std::shared_ptr<Shared> shared_;
  const Side* side_;
};

}  // namespace lacuna
