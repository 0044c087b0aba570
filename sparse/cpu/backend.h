#pragma once

#include "lacuna/sparse/kernels/backend.h"

namespace lacuna::cpu {

class CpuSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& args) override;
  void sddmm(const SddmmArgs& args) override;
  bool try_spmm_with_samples(const SpmmArgs& args, const Samples& samples) override;
  WeightKernel weight_kernel(const WeightShape& shape) const override;
  void weight_product(const WeightProductArgs& args) override;
  void weight_gradient(const WeightGradientArgs& args) override;
  void attend(const AttentionArgs& args) override;
  void sparse_sddmm(const SparseSddmmArgs& args) override;
  Ref<Storage> sum_long_rows(const LookupUpdateArgs& args) override;
  void update_rows(const LookupUpdateArgs& args, const Storage& workspace) override;
  bool has_spgemm() const override { return true; }
  void spgemm(const SpgemmArgs& args) override;
  void solve_triangular(const TriangularSolveArgs& args) override;
  ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) override;
};

}  // namespace lacuna::cpu
