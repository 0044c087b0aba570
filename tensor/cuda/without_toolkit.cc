#include "lacuna/tensor/cuda/dense_driver.h"

namespace lacuna::cuda {

DenseDriver* toolkit_dense_driver() { return nullptr; }

}  // namespace lacuna::cuda
