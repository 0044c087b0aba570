#pragma once

/// \file
/// Reading and writing matrices in the Matrix Market format.

#include <string>

#include "lacuna/autograd/tensor.h"

namespace lacuna::io {

/// Reads a Matrix Market file, plain or compressed with gzip or bzip2, onto the CPU. A `coordinate`
/// file gives a COO matrix, and an `array` file a dense one. `integer` and `unsigned-integer`
/// values become Long, and `real` values Double; the entries of a `pattern` file are ones, as
/// Double. Symmetric and skew-symmetric storage is expanded, and duplicates are summed.
Tensor read_matrix_market(const std::string& path);

/// Writes a Matrix Market file, with enough digits to read every value back exactly. A sparse
/// matrix is written as `coordinate`, and a dense matrix or vector as `array`. If the write fails,
/// an existing file at the path is left intact.
void write_matrix_market(const std::string& path, const Tensor& matrix);

}  // namespace lacuna::io
