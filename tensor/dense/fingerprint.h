#pragma once

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Hashes the bits of a tensor's elements, in row-major order, into one Long on its device. Tensors
/// of one shape and dtype that differ anywhere get the same hash by a chance of about one in 2^64.
DenseTensor fingerprint(const DenseTensor& x);

}  // namespace lacuna::dense
