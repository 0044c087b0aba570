#pragma once

// Derivatives of a function, with respect to each of its floating-point inputs; those of other
// inputs are undefined. They change no grad(), and work in any grad mode. With `create_graph` their
// results can be differentiated in turn.

#include <tuple>
#include <vector>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// f(inputs), and the product of `cotangent` with its Jacobian: one tensor like each input.
std::tuple<Tensor, variable_list> vjp(const TensorFunction& f, const variable_list& inputs,
                                      const Tensor& cotangent, bool create_graph = false);

/// f(inputs), and its change along one tangent for each input. An undefined tangent is zero.
std::tuple<Tensor, Tensor> jvp(const TensorFunction& f, const variable_list& inputs,
                               const variable_list& tangents, bool create_graph = false);

/// For an `f` that gives one number: that, and the product of its Hessian with the tangents.
std::tuple<Tensor, variable_list> hvp(const TensorFunction& f, const variable_list& inputs,
                                      const variable_list& tangents, bool create_graph = false);

/// For each input, a dense tensor whose shape is the output's and then that input's, in one pass
/// for each element of the output. A sparse input or output counts as its values().
variable_list jacobian(const TensorFunction& f, const variable_list& inputs,
                       bool create_graph = false);

/// Block [i][j] is the Jacobian of the gradient of input i with respect to input j.
std::vector<variable_list> hessian(const TensorFunction& f, const variable_list& inputs,
                                   bool create_graph = false);

}  // namespace lacuna::autograd
