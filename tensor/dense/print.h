#pragma once

#include <cstddef>
#include <string>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// The elements in nested brackets and aligned columns, for text that starts in column `indent`.
/// A large tensor shows only the ends of each dimension.
std::string format_elements(const DenseTensor& x, size_t indent);

}  // namespace lacuna::dense
