#pragma once

#include <string>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

/// Reads a Matrix Market file onto the CPU: a `coordinate` file as a COO matrix, and an `array`
/// file as a dense one. `integer` values are Long and `real` ones Double; a `pattern` has Double
/// ones. Symmetric and skew-symmetric storage is expanded, and duplicates are summed.
Tensor read_matrix_market(const std::string& path);

}  // namespace lacuna::io
