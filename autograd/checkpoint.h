#pragma once

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// f(inputs), without keeping its intermediate values: backward computes them again, with the same
/// random numbers. Gradients of every order are those of the plain call, for tensors that `f`
/// captures too.
///
/// `f` is kept until then, so what it captures by reference must live as long as the result's
/// graph. If it computes something else the second time, backward throws.
variable_list checkpoint(ListFunction f, const variable_list& inputs);
Tensor checkpoint(TensorFunction f, const variable_list& inputs);

}  // namespace lacuna::autograd
