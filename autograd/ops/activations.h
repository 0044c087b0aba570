#pragma once

#include <cstdint>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// `relu` and `tanh` take sparse tensors too.
Tensor relu(const Tensor& input);
Tensor tanh(const Tensor& input);
Tensor sigmoid(const Tensor& input);
Tensor log_sigmoid(const Tensor& input);

/// Of a sparse tensor, these are over its stored entries and keep its pattern.
Tensor softmax(const Tensor& input, int64_t dim);
Tensor log_softmax(const Tensor& input, int64_t dim);

}  // namespace lacuna
