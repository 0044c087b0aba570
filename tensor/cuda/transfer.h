#pragma once

#include "lacuna/tensor/dense_tensor.h"

namespace lacuna::cuda {

/// Copies between contiguous tensors of one shape and dtype, on different devices of which at least
/// one is CUDA. It is ordered with the current stream of each, and the host waits only if it is the
/// destination. A source on the host may be changed as soon as this returns.
void transfer(const DenseTensor& to, const DenseTensor& from);

/// Copies from the current device, behind its current stream, and waits for that.
void download(void* to, const void* from, int64_t bytes);

}  // namespace lacuna::cuda
