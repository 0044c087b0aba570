#pragma once

#include <string_view>
#include <vector>

#include "lacuna/tensor/types/dims.h"

namespace lacuna::internal {

/// A number for each dimension of a tensor. Dimensions with the same one run together.
using Labels = Dims;

/// The equation of einsum(), in which each dimension of a "..." has a label of its own.
struct Equation {
  /// Throws unless the text fits operands of these shapes.
  Equation(std::string_view text, const std::vector<IntArrayRef>& shapes);

  std::vector<Labels> operands;
  Labels result;
  std::vector<int64_t> sizes;  // of each label, after broadcasting
};

}  // namespace lacuna::internal
