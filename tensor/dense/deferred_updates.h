#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <variant>
#include <vector>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/kernels/idle_steps.h"
#include "lacuna/tensor/runtime/stream.h"

namespace lacuna::dense {

/// The optimizer steps that the idle rows of a table, and of its states, have yet to get.
///
/// Each row has a stamp: the number of the step up to which it is settled. For each such number a
/// fn::Gap sums up the steps since. A lookup settles the rows that it reads. Any other access to
/// the storages settles all rows, and the count starts again. So does a step that finds no room for
/// another gap, which bounds the memory.
///
/// Readers on several threads are safe: settling holds a lock, and never writes to a row that is
/// settled already.
class DeferredUpdates final : public DeferredWork {
 public:
  /// The tensors are contiguous and fill their storages. Those keep this object alive and it them,
  /// until `close`.
  DeferredUpdates(DenseTensor table, std::span<const DenseTensor> states);

  bool serves(const DenseTensor& table, std::span<const DenseTensor> states) const;

  /// Begins a step that the caller then applies to some rows, and that all others will get later.
  /// It allocates nothing.
  void begin_step(const fn::IdleStep& step, const DenseTensor& rows, uint32_t rounding_seed);

  void settle() override;

  /// Returns `x` for reading or writing its rows at an index, which are then up to date. If `x` is
  /// not made of a table's rows, the access settles all of them as usual.
  static DenseTensor with_rows_settled(const DenseTensor& x, const DenseTensor& index);

  /// Settles all rows for the last time.
  void close() noexcept;

 private:
  int64_t width() const { return table_.numel() / table_.size(0); }
  bool extend_moving_runs(const fn::IdleStep& step);
  void settle_all();
  void settle_rows(const DenseTensor& rows, int64_t first_row, uint32_t new_stamp);
  void await_last_settling();

  const Device device_;
  std::mutex mutex_;
  DenseTensor table_;
  std::vector<DenseTensor> states_;
  DenseTensor stamps_;
  DenseTensor gaps_;
  std::atomic<uint32_t> now_ = 0;
  fn::IdleStep last_step_;
  uint32_t rounding_seed_ = 0;

  // The host's copy of the runs whose series still grow, to tell when one would not fit.
  std::variant<std::vector<fn::IdleRun<float>>, std::vector<fn::IdleRun<double>>> moving_runs_;

  Stream last_stream_;            // on which rows were last settled
  uint64_t ordered_streams_ = 0;  // a bit for each stream that has waited for that
};

}  // namespace lacuna::dense
