#pragma once

#include <string>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

/// Reads a Matrix Market file, plain or packed with gzip or bzip2, onto the CPU: a `coordinate`
/// file as a COO matrix, and an `array` file as a dense one. `integer` and `unsigned-integer`
/// values are Long and `real` ones Double; a `pattern` has Double ones. Symmetric and
/// skew-symmetric storage is expanded, and duplicates are summed.
Tensor read_matrix_market(const std::string& path);

/// Writes a sparse matrix as `coordinate`, or a dense matrix or vector as `array`, with digits
/// enough to read back exactly. An old file at the path stays whole if that fails.
void write_matrix_market(const std::string& path, const Tensor& matrix);

}  // namespace lacuna::io
