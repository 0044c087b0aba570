#pragma once

/// \file
/// Copies of tensors. Tensor::to() converts between dtypes and devices.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Copies a tensor into new, contiguous memory. The copy is differentiable. That of a sparse tensor
/// shares the pattern, but not the values.
Tensor clone(const Tensor& x);

}  // namespace lacuna
