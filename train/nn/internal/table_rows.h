#pragma once

// Changes to the rows of a parameter in the middle of training, which its gradient and its
// optimizers follow.

#include <cstdint>

#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::nn {

/// Appends rows of zeros. Unlike set_data(), it keeps the gradient so far.
void grow_table(const Tensor& table, int64_t rows);

/// Drops the gradient and the optimizers' state of some rows, which ascend and are on the CPU.
void forget_table_rows(const Tensor& table, const DenseTensor& rows);

}  // namespace lacuna::nn
