#pragma once

#include <cstdint>

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/kernels/index_kernels.h"

namespace lacuna {

/// The dense kernels of one type of device. sparse/kernels/backend.h adds the sparse ones, and
/// tensor/runtime/ has the device's memory and streams.
///
/// Each call works on the calling thread's current device and stream. Results may not depend on the
/// number of threads, or on where the operands lie in memory.
class Backend {
 public:
  virtual void map(const MapArgs& args) = 0;
  virtual void reduce(const ReduceArgs& args) = 0;
  virtual void softmax(const SoftmaxArgs& args) = 0;
  virtual void top_k(const TopKArgs& args) = 0;
  /// Writes only the last of each row's k positions, if that is faster than finding them all.
  virtual bool try_select(const TopKArgs& /*args*/) { return false; }
  virtual void gemm(const GemmArgs& args) = 0;
  virtual void move_rows(const MoveRowsArgs& args) = 0;
  virtual void uniform(const UniformArgs& args) = 0;
  virtual void sort(const SortArgs& args) = 0;
  virtual void update(const UpdateArgs& args) = 0;
  virtual void settle(const SettleArgs& args) = 0;

  /// Reduces the results of an elementwise operation without storing them, or returns false if this
  /// back end cannot. The loops of `terms` are the inner dimension (omitted if it is 1), then the
  /// length, then the outer dimension.
  virtual bool try_reduce_terms(const ReduceArgs& /*args*/, const MapArgs& /*terms*/) {
    return false;
  }

  /// Folds single elements into their places without sorting them, or returns false if this back
  /// end could not do so in a fixed order.
  virtual bool try_fold_at(const FoldAtArgs& /*args*/) { return false; }

  /// Throws for the first bad element: at once, or on CUDA after the next wait.
  virtual void check(const CheckArgs& args) = 0;

  /// A back end on which each call is costly does this in one. For any other, the caller composes
  /// it.
  virtual bool try_join(const JoinArgs& /*args*/) { return false; }

  /// Whether rowwise() has a function, for rows that are equally long or ragged. If not, the caller
  /// composes it.
  virtual bool has_rowwise(RowFunction /*function*/, bool /*is_ragged*/) const { return false; }
  virtual void rowwise(const RowwiseArgs& /*args*/) {}

  /// Replaces each number by the sum of those up to it.
  virtual void running_sum(int64_t* numbers, int64_t count) = 0;

  /// Runs a kernel for each i in [0, size), in any order.
  virtual void for_each(int64_t size, const IndexKernel& kernel) = 0;
  /// The number of i in [0, size) that pass the test.
  virtual int64_t count_if(int64_t size, const IndexTest& test) = 0;
  /// Writes those i in ascending order.
  virtual void list_if(int64_t size, const IndexTest& test, Output out) = 0;

 protected:
  // Back ends are never destroyed, so that tensors work in static destructors.
  ~Backend() = default;
};

}  // namespace lacuna
