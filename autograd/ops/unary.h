#pragma once

// Functions of each element. Those that keep zero take sparse tensors too, and keep the pattern.
// Those of real numbers turn integers into Float.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

Tensor neg(const Tensor& input);
Tensor abs(const Tensor& input);
Tensor sign(const Tensor& input);
Tensor square(const Tensor& input);
Tensor sqrt(const Tensor& input);
Tensor rsqrt(const Tensor& input);
Tensor exp(const Tensor& input);
Tensor log(const Tensor& input);
Tensor sin(const Tensor& input);
Tensor cos(const Tensor& input);

}  // namespace lacuna
