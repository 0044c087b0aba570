#pragma once

#include "lacuna/tensor/kernels/backend.h"
#include "lacuna/tensor/runtime/device.h"

namespace lacuna::cuda {

/// Turns each job into kernels and library calls on the current stream.
class CudaBackend final : public Backend {
 public:
  void map(const MapArgs& args) override;
  void reduce(const ReduceArgs& args) override;
  void softmax(const SoftmaxArgs& args) override;
  void top_k(const TopKArgs& args) override;
  void gemm(const GemmArgs& args) override;
  void move_rows(const MoveRowsArgs& args) override;
  void uniform(const UniformArgs& args) override;
  void sort(const SortArgs& args) override;
  void update(const UpdateArgs& args) override;
  void settle(const SettleArgs& args) override;
  void check(const CheckArgs& args) override;

  bool try_reduce_terms(const ReduceArgs& args, const MapArgs& terms) override;
  bool has_rowwise(RowFunction /*function*/, bool /*is_ragged*/) const override { return true; }
  void rowwise(const RowwiseArgs& args) override;
  bool try_join(const JoinArgs& args) override;

  void running_sum(int64_t* numbers, int64_t count) override;
  void for_each(int64_t size, const IndexKernel& kernel) override;
  int64_t count_if(int64_t size, const IndexTest& test) override;
  void list_if(int64_t size, const IndexTest& test, Output out) override;
};

/// After data was copied from the current device to another, makes that one halt its updates too if
/// this one has met a bad index.
void pass_on_error(Device to);

}  // namespace lacuna::cuda
