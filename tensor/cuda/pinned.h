#pragma once

#include "lacuna/tensor/dense_tensor.h"

namespace lacuna::cuda {

/// A contiguous CPU tensor in pinned memory, which a device reads and writes directly. Pinning is
/// slow, so freed blocks are kept for good.
DenseTensor empty_pinned(IntArrayRef sizes, DType dtype);

}  // namespace lacuna::cuda
