#pragma once

/// \file
/// Derivatives of a whole function. They are taken with respect to each floating-point input; those
/// for other inputs are undefined tensors. These functions change no Tensor::grad(), and work in
/// any grad mode. With `create_graph` their results can be differentiated in turn.

#include <tuple>
#include <vector>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// Computes the product of `cotangent` with the Jacobian of `f`. Returns `f(inputs)`, and for each
/// input a tensor of that input's shape.
std::tuple<Tensor, variable_list> vjp(const TensorFunction& f, const variable_list& inputs,
                                      const Tensor& cotangent, bool create_graph = false);

/// Computes the product of the Jacobian of `f` with `tangents`, of which there is one for each
/// input. Returns `f(inputs)` and the product. An undefined tangent counts as zero.
std::tuple<Tensor, Tensor> jvp(const TensorFunction& f, const variable_list& inputs,
                               const variable_list& tangents, bool create_graph = false);

/// Computes the product of the Hessian of a scalar function with `tangents`. Returns `f(inputs)`,
/// and the product's part for each input.
std::tuple<Tensor, variable_list> hvp(const TensorFunction& f, const variable_list& inputs,
                                      const variable_list& tangents, bool create_graph = false);

/// Computes the dense Jacobian of `f` with respect to each input. Its shape is the output's
/// followed by the input's, and it takes one backward pass for each element of the output. A sparse
/// input or output counts as its Tensor::values().
variable_list jacobian(const TensorFunction& f, const variable_list& inputs,
                       bool create_graph = false);

/// Computes the dense Hessian of a scalar function, in blocks. Block `[i][j]` is the Jacobian of
/// the gradient of input i with respect to input j.
std::vector<variable_list> hessian(const TensorFunction& f, const variable_list& inputs,
                                   bool create_graph = false);

}  // namespace lacuna::autograd
