#include "lacuna/tensor/backend.h"

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/error.h"

namespace lacuna {

Backend& backend_for(DeviceType type) {
  static constinit cpu::CpuBackend cpu_backend;
  if (type != kCPU) fail("Device", "this build of Lacuna has no back end for ", type);
  return cpu_backend;
}

}  // namespace lacuna
