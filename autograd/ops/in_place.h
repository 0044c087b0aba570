#pragma once

// In-place operations never change a tensor's shape, dtype or layout.
//
// They write to its memory when grad mode is off or no operand requires a gradient. Otherwise the
// handle is rebound to a new, recorded result. That is an error where the change would have to be
// seen elsewhere: for a leaf that requires a gradient, a view, borrowed memory, or a tensor to
// which there is another handle or a view. A sparse tensor whose pattern would change is rebound in
// the same way.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

inline const Tensor& operator+=(const Tensor& x, const Operand& other) { return x.add_(other); }
inline const Tensor& operator-=(const Tensor& x, const Operand& other) { return x.sub_(other); }
inline const Tensor& operator*=(const Tensor& x, const Operand& other) { return x.mul_(other); }
inline const Tensor& operator/=(const Tensor& x, const Operand& other) { return x.div_(other); }

}  // namespace lacuna
