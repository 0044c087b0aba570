#pragma once

// The derivative of a product with respect to a factor that was broadcast.

#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

/// weigh(a, b).sum(dims, true) of dense tensors, over dimensions that ascend. Unless it is
/// recorded, the products are not stored.
Tensor sum_of_products(const Tensor& a, const Tensor& b, IntArrayRef dims);

/// The same down to sizes that broadcast to those of `a`. If `a` is sparse, only their product.
Tensor product_summed_to(const Tensor& a, const Tensor& b, IntArrayRef sizes);

}  // namespace lacuna::internal
