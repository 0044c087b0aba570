#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna::autograd {

using variable_list = std::vector<Tensor>;
using tensor_list = std::vector<Tensor>;
using TensorFunction = std::function<Tensor(const variable_list&)>;
using ListFunction = std::function<variable_list(const variable_list&)>;

/// Adds the gradient of the outputs to the grad() of each leaf that they depend on. If it throws,
/// no leaf has changed.
///
/// `grad_outputs` weights the outputs; one that has a single element needs none. What the graph
/// saved is freed unless `retain_graph`, whose default is `create_graph`. With `create_graph` the
/// gradients are recorded, and can be differentiated in turn.
void backward(const variable_list& outputs, const variable_list& grad_outputs = {},
              std::optional<bool> retain_graph = std::nullopt, bool create_graph = false);

/// The same, but returns the gradients of `inputs` and changes no grad(). An input that the outputs
/// do not depend on is an error, or with `allow_unused` gets an undefined tensor.
variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs = {},
                   std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                   bool allow_unused = false);

}  // namespace lacuna::autograd
