#include "lacuna/tensor/runtime/cuda/driver.h"

namespace lacuna::cuda {

Driver* toolkit_driver() { return nullptr; }

}  // namespace lacuna::cuda
