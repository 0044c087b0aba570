#pragma once

/// \file
/// Activation checkpointing, which saves memory by recomputing values during backward.

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// Computes `f(inputs)` without keeping its intermediate values, which backward computes again. The
/// second run draws the same random numbers. Gradients of every order equal those of the plain
/// call, including those of tensors that `f` captures.
///
/// `f` is kept until backward, so whatever it captures by reference must live as long as the
/// result's graph. If it computes something different the second time, backward throws.
variable_list checkpoint(ListFunction f, const variable_list& inputs);
/// Checkpoints a function that returns a single tensor.
Tensor checkpoint(TensorFunction f, const variable_list& inputs);

}  // namespace lacuna::autograd
