#pragma once

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Copies between contiguous tensors of one shape and dtype, on different devices of which at least
/// one is CUDA. It is ordered with the current stream of each, and the host waits only if it is the
/// destination. A source on the host may be changed as soon as this returns.
void transfer(const DenseTensor& to, const DenseTensor& from);

}  // namespace lacuna::dense
