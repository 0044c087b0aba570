#include "lacuna/sparse/backend.h"

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/sparse/cuda/backend.h"

namespace lacuna {

namespace {

class MetaSparseBackend final : public SparseBackend {
 public:
  void spmm(const SpmmArgs& /*args*/) override {}
  void sddmm(const SddmmArgs& /*args*/) override {}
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
