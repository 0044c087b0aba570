#pragma once

// The derivative of a product with respect to a factor that was broadcast.

#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

/// Computes weigh(a, b).sum(dims, true) for dense tensors and ascending `dims`. Unless it is
/// recorded, the products are never stored.
Tensor sum_of_products(const Tensor& a, const Tensor& b, IntArrayRef dims);

/// The same sum, down to `sizes`, which broadcast to those of `a`. If `a` is sparse it returns the
/// product without summing.
Tensor product_summed_to(const Tensor& a, const Tensor& b, IntArrayRef sizes);

}  // namespace lacuna::internal
