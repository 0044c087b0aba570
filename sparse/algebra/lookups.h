#pragma once

// The gradient of a table, kept as its ingredients: which rows were looked up, and the gradients of
// what the lookups gave. All uses of a table then share one sort, and an optimizer can sum a row's
// gradient and apply it without storing it.

#include <cstdint>
#include <optional>
#include <vector>

#include "lacuna/sparse/algebra/products.h"
#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/sparse/sparse_tensor.h"
#include "lacuna/tensor/dense/update.h"

namespace lacuna::sparse {

/// One use of a table. Each entry adds its weight times a row of `upstream` to the row at its id.
struct Lookup {
  DenseTensor ids;
  DenseTensor upstream;
  /// The matrix whose columns are the ids, if there was one. Otherwise entry k has row k.
  std::optional<Matrix> matrix = {};
  DenseTensor weights = {};  // undefined for ones
  int64_t frozen_row = -1;   // which gets no gradient
};

/// The entries of some lookups, sorted by their row of the table.
struct SortedLookups {
  /// One entry for each row of a gradient that is summed already.
  static SortedLookups of_rows(const dense::RowGradient& gradient, int64_t rows);

  std::optional<Groups> groups;  // none if each entry has the row of its own number
  DenseTensor sources;           // each one's row of `upstream`
  DenseTensor weights;           // contiguous, and in the compute dtype
  DenseTensor weight_order;
  DenseTensor upstream;          // which is_summable_in_place
  bool has_frozen_rows = false;  // whose entries have a row just past the table
};

/// Lookups in one table. There is at least one, and each has entries and columns.
struct Lookups {
  DType dtype() const { return uses.front().upstream.dtype(); }
  Device device() const { return uses.front().upstream.device(); }

  int64_t entries() const;

  /// How many numbers the ingredients take, roughly.
  int64_t numel() const;

  SortedLookups sorted() const;

  /// The canonical gradient, in the compute dtype. On CUDA the host waits for its size.
  SparseTensor summed() const;

  Dims sizes;  // the table's
  std::vector<Lookup> uses;
};

/// An update of a table from sorted lookups, prepared so that applying it allocates nothing.
class LookupUpdate {
 public:
  /// Whether the device has a kernel for it. If not, the gradient must be summed first.
  static bool is_possible(const Lookups& lookups, bool all_rows);

  LookupUpdate(SortedLookups entries, RowStep step);

  /// The rows that it changes, ascending; undefined for all. They may repeat, and may end with one
  /// just past the table.
  DenseTensor listed_rows() const;

  void apply(const dense::UpdateTarget& target) const;

 private:
  LookupUpdateArgs arguments(const Launch& launch, UpdateArgs update) const;

  SortedLookups entries_;
  RowStep step_;
  Ref<Storage> workspace_;
};

}  // namespace lacuna::sparse
