#pragma once

#include "lacuna/sparse/kernels/backend.h"

namespace lacuna::cuda {

class CudaSparseBackend final : public SparseBackend {
 public:
  bool plans(PatternProduct product, int64_t width) const override;
  void spmm(const SpmmArgs& args) override;
  void sddmm(const SddmmArgs& args) override;
  void sparse_sddmm(const SparseSddmmArgs& args) override;
  void spgemm(const SpgemmArgs& args) override;
  void solve_triangular(const TriangularSolveArgs& args) override;
  ProductIndices multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) override;
};

}  // namespace lacuna::cuda
