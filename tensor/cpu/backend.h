#pragma once

#include <atomic>

#include "lacuna/tensor/kernels/backend.h"

namespace lacuna::cpu {

/// Whether BFloat16 matrices are multiplied by dot products of pairs, as they are on a processor
/// that has an instruction for that. Tests turn it on below AVX-512, where the instruction is
/// spelled out.
std::atomic<bool>& uses_bfloat16_dots();

/// Cuts each job into chunks for the thread pool, and hands them to the loops in simd/.
class CpuBackend final : public Backend {
 public:
  void map(const MapArgs& args) override;
  void reduce(const ReduceArgs& args) override;
  bool try_reduce_terms(const ReduceArgs& args, const MapArgs& terms) override;
  void softmax(const SoftmaxArgs& args) override;
  bool has_rowwise(RowFunction /*function*/, bool is_ragged) const override { return !is_ragged; }
  void rowwise(const RowwiseArgs& args) override;
  void top_k(const TopKArgs& args) override;
  bool try_select(const TopKArgs& args) override;
  void gemm(const GemmArgs& args) override;
  void move_rows(const MoveRowsArgs& args) override;
  bool try_fold_at(const FoldAtArgs& args) override;
  void uniform(const UniformArgs& args) override;
  void sort(const SortArgs& args) override;
  void update(const UpdateArgs& args) override;
  void settle(const SettleArgs& args) override;
  void check(const CheckArgs& args) override;

  void running_sum(int64_t* numbers, int64_t count) override;
  void for_each(int64_t size, const IndexKernel& kernel) override;
  int64_t count_if(int64_t size, const IndexTest& test) override;
  void list_if(int64_t size, const IndexTest& test, Output out) override;
};

}  // namespace lacuna::cpu
