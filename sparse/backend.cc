#include "lacuna/sparse/backend.h"

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/sparse/cuda/backend.h"
#include "lacuna/tensor/meta/backend.h"

namespace lacuna {

namespace {

class MetaSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& /*args*/) override {}
  void sddmm(const SddmmArgs& /*args*/) override {}
  void sparse_sddmm(const SparseSddmmArgs& /*args*/) override {}
  void spgemm(const SpgemmArgs& /*args*/) override {}
  void solve_triangular(const TriangularSolveArgs& /*args*/) override {}
  dense::Segments multiply_patterns(const EntryList& /*a*/, const EntryList& /*b*/) override {
    meta::fail_without_data("matmul");
  }
};

}  // namespace

SparseBackend& sparse_backend_for(DeviceType type) {
  static constinit cpu::CpuSparseBackend cpu_backend;
  static constinit cuda::CudaSparseBackend cuda_backend;
  static constinit MetaSparseBackend meta_backend;
  if (type == kCPU) return cpu_backend;
  if (type == kCUDA) return cuda_backend;
  return meta_backend;
}

}  // namespace lacuna
