#include "lacuna/sparse/cuda/sparse_driver.h"

namespace lacuna::cuda {

SparseDriver* toolkit_sparse_driver() { return nullptr; }

}  // namespace lacuna::cuda
