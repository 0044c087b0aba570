#pragma once

#include "lacuna/tensor/cpu/simd/loops.h"

namespace lacuna::cpu {

/// Which part of a product is wanted. Elements outside it may or may not be written.
enum class Part : uint8_t { kWhole, kUpperTriangle };

/// A product of doubles into part of a larger matrix, on the pool's threads.
void multiply_into(const PackedProduct<double>& product, Part part = Part::kWhole);

}  // namespace lacuna::cpu
