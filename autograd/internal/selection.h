#pragma once

#include <cstdint>
#include <vector>

#include "lacuna/autograd/ops/subscripts.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::internal {

/// Some elements of any tensor of one shape, arranged in a shape of their own. It has checked
/// copies of its indices, so a derivative can keep it.
///
/// It first takes a view. Then, if there were index tensors, it merges some adjacent dimensions of
/// that view into one, and takes rows along that.
class Selection {
 public:
  Selection(const char* op, const Tensor& x, const Subscripts& subscripts);

  /// The slices along a dimension at a checked index vector.
  static Selection of_slices(const char* op, const Tensor& x, int64_t dim,
                             const DenseTensor& index);
  /// The elements at checked row-major positions, arranged in `sizes`. dense::try_fold_at explains
  /// `planes`.
  static Selection of_elements(const char* op, const Tensor& x, const DenseTensor& positions,
                               IntArrayRef sizes, int64_t planes = 1);

  /// The only subscript if it is a dense mask for a dense `x`, shaped to broadcast to that.
  /// Otherwise undefined.
  static Tensor lone_mask(const Tensor& x, const Subscripts& subscripts);

  IntArrayRef sizes() const { return sizes_; }
  const DenseTensor& rows() const { return rows_; }

  Tensor read(const Tensor& x) const;
  /// A copy of `x` in which values, which may be a number, replace the selection or are added to
  /// it.
  Tensor written(const Tensor& x, const Tensor& values, bool accumulate) const;
  /// The same in place. Unless it is recorded, it costs only the selection.
  const Tensor& write(const Tensor& x, const Tensor& values, bool accumulate) const;

 private:
  struct Step {
    enum class Kind : uint8_t { kSelect, kSlice, kUnsqueeze };

    Tensor apply(const Tensor& x) const;

    Kind kind;
    int64_t dim;
    indexing::Slice range = {};
  };

  // Row-major positions in some adjacent dimensions of the view.
  struct Positions {
    int64_t dim;
    int64_t dims;
    DenseTensor index;
  };

  // A tensor whose dimension first_ is the merged one, and the selected rows of that.
  struct Rows {
    DenseTensor whole;
    DenseTensor index;
  };

  explicit Selection(const char* op) : op_(op) {}

  Positions positions_of(const Tensor& subscript, IntArrayRef view, int64_t dim) const;
  void merge(IntArrayRef view, const std::vector<Positions>& parts);

  Tensor view_of(const Tensor& x) const;
  Dims merged_sizes(IntArrayRef view, int64_t rows) const;
  Rows rows_in_memory(const DenseTensor& view) const;

  Tensor fitted(const Tensor& x, const Tensor& values) const;
  Tensor without_overwritten(const Tensor& values) const;
  void store(const DenseTensor& out, const DenseTensor& values, bool accumulate) const;
  Tensor written_sparse(const Tensor& x, const Tensor& values, bool accumulate) const;
  Tensor with_sparse_slices(const Tensor& x, const Tensor& slices, bool accumulate) const;

  const char* op_;
  bool is_of_slices_ = false;
  std::vector<Step> steps_;
  Dims order_;  // of the view's dimensions, if they must be permuted
  int64_t first_ = 0;
  int64_t planes_ = 1;
  int64_t merged_dims_ = 0;
  int64_t bound_ = 0;  // the size of the merged dimension
  DenseTensor rows_;   // undefined for only a view
  Dims rows_sizes_;    // the shape in which the result has them
  Dims sizes_;
};

}  // namespace lacuna::internal
