#pragma once

/// \file
/// Backward passes.

#include <functional>
#include <optional>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna::autograd {

/// A list of tensors.
using variable_list = std::vector<Tensor>;
/// libtorch's other name for a list of tensors.
using tensor_list = std::vector<Tensor>;
/// A function from a list of tensors to one tensor.
using TensorFunction = std::function<Tensor(const variable_list&)>;
/// A function from a list of tensors to a list of tensors.
using ListFunction = std::function<variable_list(const variable_list&)>;

/// Computes the gradient of the outputs, and adds it to the Tensor::grad() of each leaf that they
/// depend on. If it throws, no leaf has changed.
///
/// `grad_outputs` has the gradient with respect to each output; an output with a single element
/// needs none. The values that the graph saved are freed unless `retain_graph` is true, which
/// defaults to `create_graph`. With `create_graph` the gradients are recorded, and can be
/// differentiated in turn.
void backward(const variable_list& outputs, const variable_list& grad_outputs = {},
              std::optional<bool> retain_graph = std::nullopt, bool create_graph = false);

/// Computes and returns the gradients of the outputs with respect to `inputs`, without changing any
/// Tensor::grad(). An input that the outputs do not depend on is an error, or with `allow_unused`
/// gets an undefined tensor. The other arguments are those of backward().
variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs = {},
                   std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                   bool allow_unused = false);

}  // namespace lacuna::autograd
