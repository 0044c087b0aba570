#include "lacuna/tensor/dense/launch.h"

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/meta/backend.h"

namespace lacuna {

Backend& backend_for(DeviceType type) {
  static constinit cpu::CpuBackend cpu_backend;
  static constinit cuda::CudaBackend cuda_backend;
  static constinit meta::MetaBackend meta_backend;
  if (type == kCPU) return cpu_backend;
  if (type == kCUDA) return cuda_backend;
  return meta_backend;
}

}  // namespace lacuna
