#include "lacuna/tensor/cuda/driver.h"

namespace lacuna::cuda {

Driver* toolkit_driver() { return nullptr; }

}  // namespace lacuna::cuda
