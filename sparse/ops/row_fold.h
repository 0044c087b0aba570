#pragma once

// The way from tensors to the SpMM kernel, which every product, lookup and segment reduction takes.

#include <optional>

#include "lacuna/sparse/backend.h"
#include "lacuna/sparse/ops/products.h"
#include "lacuna/tensor/launch.h"

namespace lacuna::sparse {

/// A dense operand as a kernel reads it, with the index that picks its rows. If it must be copied
/// and has more rows than are picked, only those are.
struct PickedRows {
  PickedRows(const DenseTensor& x, const DenseTensor& picks);

  DenseTensor rows;
  DenseTensor index;
};

/// The entries to fold for each row of a result. An undefined index vector is 0, 1, 2, ...
struct Rows {
  static Rows all(const Matrix& matrix);
  /// Only those rows of a matrix that have entries.
  static Rows occupied(const Matrix& matrix);
  static Rows of(const Groups& groups) {
    return {groups.size(), groups.members(), groups.offsets(), groups.order()};
  }

  int64_t count;
  int64_t entries;
  DenseTensor offsets;
  DenseTensor columns;
  DenseTensor weight_order = {};
  std::optional<EntryList> pattern = {};  // if these are all the rows of one
};

/// A product whose operands are ready for a kernel. It must have entries and columns, and its
/// `rows` must outlive it.
class RowFold {
 public:
  RowFold(Fold fold, const Rows& rows, const DenseTensor& weights, const DenseTensor& x,
          const DenseTensor& start = {});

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
  SparseBackend& backend() const { return sparse_backend_for(launch_.device().type()); }

  Launch launch_;
  PickedRows picked_;
  DenseTensor out_;
  DenseTensor factors_;
  DenseTensor start_;
  SpmmArgs args_;
};

/// Runs such a product, even an empty one, and gives its result the dtype of `x`.
DenseTensor fold_rows(Fold fold, const Rows& rows, const DenseTensor& weights, const DenseTensor& x,
                      const DenseTensor& start = {});

}  // namespace lacuna::sparse
