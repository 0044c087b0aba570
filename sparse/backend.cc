#include "lacuna/sparse/backend.h"

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/tensor/error.h"

namespace lacuna {

SparseBackend& sparse_backend_for(DeviceType type) {
  static constinit cpu::CpuSparseBackend cpu_backend;
  if (type != kCPU) fail("Device", "this build of Lacuna has no sparse back end for ", type);
  return cpu_backend;
}

}  // namespace lacuna
