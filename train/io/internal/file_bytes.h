#pragma once

#include <string>
#include <string_view>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::io {

/// Reads a whole file into a vector of Byte, unpacking gzip or bzip2. A newline follows in memory,
/// beyond the vector's end.
DenseTensor read_whole(std::string_view op, const std::string& path);

}  // namespace lacuna::io
