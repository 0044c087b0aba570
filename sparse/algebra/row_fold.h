#pragma once

// Launches the SpMM kernel, which serves every sparse product, lookup and segment reduction.

#include <optional>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/tensor/dense/launch.h"

namespace lacuna::sparse {

/// A dense operand in the form that a kernel reads, with the index that selects its rows. If it
/// must be copied and has more rows than the index selects, only the selected rows are copied.
struct PickedRows {
  PickedRows(const DenseTensor& x, const DenseTensor& picks, bool for_plain_sum = false);

  DenseTensor rows;
  DenseTensor index;
};

/// The entries to reduce for each row of a result, in CSR form. An undefined index vector stands
/// for 0, 1, 2, ...
struct RowLists {
  static RowLists all(const Matrix& matrix);
  /// Only those rows of a matrix that have entries.
  static RowLists occupied(const Matrix& matrix);
  static RowLists of(const Groups& groups) {
    return {groups.size(), groups.members(), groups.offsets(), groups.order()};
  }

  int64_t count;
  int64_t entries;
  DenseTensor offsets;
  DenseTensor columns;
  DenseTensor weight_order = {};
  std::optional<EntryList> pattern = {};  // the list that these are all the rows of, if any
};

/// An SpMM whose operands are ready for the kernel. It must have at least one entry and one column,
/// and `rows` must outlive it.
class RowFold : Scoped {
 public:
  /// A plain sum may be given its `out`: some columns of a matrix in the compute dtype.
  RowFold(Fold fold, const RowLists& rows, const DenseTensor& weights, const DenseTensor& x,
          const DenseTensor& start = {}, const DenseTensor& out = {});

  /// The result, in the compute dtype.
  const DenseTensor& out() const { return out_; }

  void run() const { backend().spmm(args_); }

  /// Runs it with the terms of one of fn::WinnerFolds. The operands are contiguous, in the compute
  /// dtype.
  void run_on_winners(int fold, const DenseTensor& own, const DenseTensor& target) const;

  bool try_run_with_samples(const DenseTensor& samples, const DenseTensor& partner) const {
    return backend().try_spmm_with_samples(args_, {launch_.write(samples), launch_.read(partner)});
  }

 private:
  DenseTensor readable(const DenseTensor& x) const;
  SparseBackend& backend() const { return backend_of(launch_); }

  Launch launch_;
  DenseTensor out_;
  std::optional<PlannedPattern> pattern_;
  PickedRows picked_;
  DenseTensor factors_;
  DenseTensor start_;
  SpmmArgs args_;
};

/// Runs such a product, even an empty one, and gives its result the dtype of `x`.
DenseTensor fold_rows(Fold fold, const RowLists& rows, const DenseTensor& weights,
                      const DenseTensor& x, const DenseTensor& start = {});

}  // namespace lacuna::sparse
