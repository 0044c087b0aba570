#pragma once

// The cases of arithmetic.h in which an operand is sparse.

#include <functional>
#include <string_view>

#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

Tensor add_sparse(const char* op, const Tensor& a, const Tensor& b, Scalar alpha);
Tensor mul_sparse(const Tensor& a, const Tensor& b);
Tensor div_sparse(const Tensor& a, const Tensor& b);

using Combine = std::function<Tensor(const Tensor&, const Tensor&)>;

/// Combines a sparse tensor's values with a dense tensor's elements at the same positions. The
/// unstored entries stay so.
Tensor on_pattern(std::string_view op, const Tensor& sparse, const Tensor& dense,
                  const Combine& combine);

/// Applies any elementwise function to two tensors of which one or both are sparse. The result is
/// dense if a dense operand has its shape. Otherwise it is sparse, or an error if it would be
/// filled.
Tensor combine_entries(std::string_view op, const Tensor& a, const Tensor& b,
                       const Combine& combine);

}  // namespace lacuna::internal
