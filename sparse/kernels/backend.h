#pragma once

#include <cstdint>

#include "lacuna/sparse/kernels/attention.h"
#include "lacuna/sparse/kernels/weights.h"
#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/runtime/storage.h"

namespace lacuna {

class PlanCache;

// As in tensor/kernels/arguments.h: operands are checked and contiguous, and neither the result nor
// the list of entries is empty. Values have one compute dtype.

/// A whole canonical pattern with 32-bit indices, for a back end that keeps plans for its products.
struct PlannedPattern {
  const PlanCache* plans;
  int64_t rows;
  int64_t columns;
  const int32_t* offsets;
  const int32_t* row_of_each;
  const int32_t* column_of_each;
};

enum class PatternProduct : uint8_t { kSpmm, kSddmm };

/// Replaces the terms of a product by those of one of fn::WinnerFolds.
struct WinnerArgs {
  int fold = -1;      // its index there; -1 for the plain terms
  Input own = {};     // [rows, width]
  Input target = {};  // [dense_rows, width]
};

/// out[r] = the reduction of weights[k] * dense[columns[k]] over the entries k of row r, and of
/// start[r] if that is given; 0 if there is nothing to reduce.
///
/// A plain sum of reals that no library computes also takes a `dense` of a half type, and rows of
/// `dense` and `out` that are further apart than they are wide.
struct SpmmArgs {
  Fold fold;
  Output out;  // [rows, width]
  IndexInput offsets;
  IndexInput columns;
  Input weights;            // without data, ones
  IndexInput weight_order;  // where each entry's weight is
  Input dense;              // [dense_rows, width]
  Input start;              // [rows, width], or without data
  int64_t rows;
  int64_t entries;
  int64_t dense_rows;
  int64_t width;
  int64_t dense_stride = width;
  int64_t out_stride = width;
  const PlannedPattern* pattern;  // null unless the back end plans this product
  WinnerArgs winners = {};
  const PlanCache* plans = nullptr;  // of the pattern, if the offsets are a pattern's
};

/// Sums the gradient of each row of a table, and updates the row with it, in one pass.
///
/// The entries of `sums` are sorted by the row that they go to. On the CPU its offsets group them,
/// and `update.listed_rows` has the row of each group. On CUDA, where the host does not know how
/// many groups there are, there are no offsets, and it has the row of each entry. An entry whose
/// row is just past the table is left out. Neither `sums.out` nor `update.gradient` has data.
struct LookupUpdateArgs {
  SpmmArgs sums;
  UpdateArgs update;
  RowStep step;
};

/// An SDDMM that is fused with an SpMM. For each entry k, out[weight_order[k]] = partner[k's row] ·
/// dense[columns[k]]. `out` may be the weights themselves.
struct Samples {
  Output out;
  Input partner;  // [rows, width]
};

/// out[k] = a[rows[k]] · b[columns[k]], for each entry k.
struct SddmmArgs {
  Output out;
  IndexInput rows;
  IndexInput columns;
  Input a;
  Input b;
  int64_t entries;
  int64_t width;
  const PlannedPattern* pattern;  // null unless the back end plans this product

  // If there is a target, which has the shape of `a`, each product is replaced by
  // fn::weight_gradient.
  Input target = {};
  Input weights = {};
  bool by_tag = false;
};

/// A matrix whose rows have ascending columns.
struct CsrInput {
  IndexInput offsets;
  IndexInput columns;
  Input values;
};

/// The values of sparse a × b, whose pattern is known.
struct SpgemmArgs {
  Output out;
  IndexInput out_offsets;
  IndexInput out_columns;
  CsrInput a;
  CsrInput b;
  int64_t rows;
  int64_t columns;
  int64_t entries;
};

/// SDDMM with sparse operands: out[k] = a[rows[k]] · b[columns[k]].
struct SparseSddmmArgs {
  Output out;
  IndexInput rows;
  IndexInput columns;
  CsrInput a;
  CsrInput b;
  int64_t entries;
};

/// A canonical matrix that has entries. Both index arrays have one dtype, which holds every size.
struct CsrMatrix {
  int64_t rows;
  int64_t columns;
  int64_t entries;
  Input offsets;
  Input column_array;
  Input values;
};

/// Indices that a back end allocates, because only it can tell how many there are.
struct IndexArray {
  IndexArray(int64_t length, DType index, DeviceType device)
      : storage(Storage::allocate(length * element_size(index), device)),
        count(length),
        dtype(index) {}

  Output elements() const { return {storage->address(), dtype}; }

  Ref<Storage> storage;
  int64_t count;
  DType dtype;
};

/// The columns of each row of a product, without repeats. If there are none at all, the offsets are
/// not set.
struct ProductIndices {
  IndexArray offsets;
  IndexArray columns;
};

/// Solves matrix × out = right, for a triangular matrix that stores its whole diagonal.
struct TriangularSolveArgs {
  Output out;   // [rows, width]
  Input right;  // the same
  CsrMatrix matrix;
  int64_t width;
  bool upper;
};

/// The sparse half of the back-end interface. All other sparse work is dense work on indices and
/// values.
class SparseBackend {
 public:
  /// Whether this back end hands floating-point products to a library, and so needs a
  /// PlannedPattern.
  virtual bool plans() const { return false; }

  virtual void spmm(const SpmmArgs& args) = 0;
  virtual void sddmm(const SddmmArgs& args) = 0;

  /// Sums long rows in chunks, and returns them in a workspace for `update_rows`, which then
  /// allocates nothing. It looks only at the shape of the update, and at its listed rows.
  virtual Ref<Storage> sum_long_rows(const LookupUpdateArgs& args) = 0;
  virtual void update_rows(const LookupUpdateArgs& args, const Storage& workspace) = 0;

  /// An SpMM and an SDDMM that gather the same rows, if this back end gains by doing them at once.
  virtual bool try_spmm_with_samples(const SpmmArgs& /*args*/, const Samples& /*samples*/) {
    return false;
  }

  /// The kernel for a product with a sparse weight, and for that weight's gradient.
  virtual WeightKernel weight_kernel(const WeightShape& /*shape*/) const {
    return WeightKernel::kNone;
  }
  virtual void weight_product(const WeightProductArgs& /*args*/) {}
  virtual void weight_gradient(const WeightGradientArgs& /*args*/) {}

  virtual void attend(const AttentionArgs& args) = 0;

  virtual void sparse_sddmm(const SparseSddmmArgs& args) = 0;
  /// Without this kernel, the product is sampled by sparse_sddmm.
  virtual bool has_spgemm() const { return false; }
  virtual void spgemm(const SpgemmArgs& /*args*/) {}
  virtual void solve_triangular(const TriangularSolveArgs& args) = 0;

  /// The symbolic phase of a × b. The operands have no values and are not hypersparse: no dimension
  /// is much above their number of entries.
  virtual ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) = 0;

 protected:
  ~SparseBackend() = default;
};

}  // namespace lacuna
