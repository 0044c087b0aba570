#pragma once

#include "lacuna/sparse/backend.h"

namespace lacuna::cpu {

class CpuSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& args) override;
  void sddmm(const SddmmArgs& args) override;
  bool try_spmm_with_samples(const SpmmArgs& args, const Samples& samples) override;
  void sparse_sddmm(const SparseSddmmArgs& args) override;
  void spgemm(const SpgemmArgs& args) override;
  void solve_triangular(const TriangularSolveArgs& args) override;
  dense::Segments multiply_patterns(const EntryList& a, const EntryList& b) override;
};

}  // namespace lacuna::cpu
