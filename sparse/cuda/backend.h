#pragma once

#include <atomic>

#include "lacuna/sparse/kernels/backend.h"

namespace lacuna::cuda {

/// Whether cuSPARSE takes the SpMV, SpMM and SDDMM of a pattern, in place of our kernels. It starts
/// as true only if the environment has LACUNA_USE_CUSPARSE=1.
std::atomic<bool>& uses_cusparse();

class CudaSparseBackend final : public SparseBackend {
 public:
  bool plans() const override;
  void spmm(const SpmmArgs& args) override;
  void sddmm(const SddmmArgs& args) override;
  void attend(const AttentionArgs& args) override;
  void sparse_sddmm(const SparseSddmmArgs& args) override;
  Ref<Storage> sum_long_rows(const LookupUpdateArgs& args) override;
  void update_rows(const LookupUpdateArgs& args, const Storage& workspace) override;
  void solve_triangular(const TriangularSolveArgs& args) override;
  ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) override;
};

}  // namespace lacuna::cuda
