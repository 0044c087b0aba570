#pragma once

// Parameters here are valid.

#include <cstdint>
#include <span>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/dense/random_stream.h"

namespace lacuna::dense {

/// Reals in [0, 1).
DenseTensor uniform(IntArrayRef sizes, DType dtype, Device device, RandomStream& stream);

/// Reals of mean 0 and variance 1.
DenseTensor normal(IntArrayRef sizes, DType dtype, Device device, RandomStream& stream);

/// A row of such Floats for each key, on the CPU. It depends only on the seed and that key.
DenseTensor keyed_normal(uint64_t seed, std::span<const int64_t> keys, int64_t width);

/// Integers in [low, low + count).
DenseTensor integers(IntArrayRef sizes, int64_t low, int64_t count, DType dtype, Device device,
                     RandomStream& stream);

/// The numbers below `count`, shuffled, as an index vector.
DenseTensor permutation(int64_t count, Device device, RandomStream& stream);

}  // namespace lacuna::dense
