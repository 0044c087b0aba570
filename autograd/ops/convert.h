#pragma once

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// A differentiable copy in contiguous memory of its own. A sparse one shares only the pattern.
Tensor clone(const Tensor& x);

}  // namespace lacuna
