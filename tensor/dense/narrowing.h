#pragma once

#include <optional>
#include <string_view>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Returns an element of `x` that does not fit in a dtype, if there is any.
std::optional<Scalar> find_misfit(const DenseTensor& x, DType dtype);

/// Casts what a kernel computed to the dtype of its operands. Reals are rounded, and an integer
/// that does not fit is an error.
DenseTensor narrowed(std::string_view op, const DenseTensor& x, DType dtype);

}  // namespace lacuna::dense
