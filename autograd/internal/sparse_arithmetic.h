#pragma once

// The cases of arithmetic.h in which an operand is sparse.

#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

Tensor add_sparse(const char* op, const Tensor& a, const Tensor& b, Scalar alpha);
Tensor mul_sparse(const Tensor& a, const Tensor& b);
Tensor div_sparse(const Tensor& a, const Tensor& b);

}  // namespace lacuna::internal
