#include "lacuna/autograd/internal/linearization.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::autograd {
namespace {

void check_like(std::string_view op, std::string_view what, const Tensor& given, const Tensor& x) {
  if (value_of(op, given).sizes() != x.sizes())
    fail(op, what, " must have shape ", x.sizes(), ", not ", given.sizes());
}

}  // namespace

variable_list dense_grad(const variable_list& outputs, const variable_list& inputs,
                         const variable_list& weights, bool create_graph) {
  variable_list sources;
  variable_list seeds;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad() || !weights[i].defined()) continue;
    sources.push_back(outputs[i]);
    seeds.push_back(weights[i]);
  }
  variable_list targets;
  std::ranges::copy_if(inputs, std::back_inserter(targets), &Tensor::requires_grad);
  const variable_list found =
      grad(sources, targets, seeds, /*retain_graph=*/true, create_graph, /*allow_unused=*/true);

  const AutoGradMode mode(create_graph);
  variable_list grads(inputs.size());
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (!inputs[i].requires_grad()) continue;
    const Tensor& each = found[next++];
    grads[i] = !each.defined()         ? zeros_like(inputs[i])
               : inputs[i].is_sparse() ? each
                                       : each.to_dense();
  }
  return grads;
}

Linearization::Linearization(std::string_view op, const TensorFunction& f,
                             const variable_list& inputs, bool create_graph)
    : op_(op), create_graph_(create_graph) {
  const AutoGradMode recording(true);
  for (const Tensor& x : inputs) {
    // Each input gets its own node in the graph, even if two are the same tensor.
    const Tensor own = create_graph && x.requires_grad() ? x.clone() : Tensor(value_of(op, x));
    inputs_.push_back(own.requires_grad_(own.is_floating_point()));
  }
  output_ = f(inputs_);
  internal::check_floating(op, output_);
}

variable_list Linearization::pull_back(const Tensor& cotangent) const {
  check_like(op_, "the cotangent", cotangent, output_);
  return dense_grad({output_}, inputs_, {cotangent}, create_graph_);
}

Tensor Linearization::push_forward(const variable_list& tangents) {
  check_tangents(op_, tangents, inputs_);
  if (!placeholder_.defined()) {
    const Tensor placeholder = ones_like(output_).requires_grad_();
    pulled_placeholder_ = dense_grad({output_}, inputs_, {placeholder}, /*create_graph=*/true);
    placeholder_ = placeholder;
  }
  return dense_grad(pulled_placeholder_, {placeholder_}, tangents, create_graph_)[0];
}

variable_list Linearization::gradients() const {
  if (output_.numel() != 1)
    fail(op_, "the function must give one number, not shape ", output_.sizes());
  return dense_grad({output_}, inputs_, {ones_like(output_)}, /*create_graph=*/true);
}

Linearization Linearization::gradient(size_t input) const {
  Linearization result = *this;
  result.output_ = gradients()[input];
  result.placeholder_ = {};
  return result;
}

void check_tangents(std::string_view op, const variable_list& tangents,
                    const variable_list& inputs) {
  if (tangents.size() != inputs.size())
    fail(op, "there are ", inputs.size(), " inputs, but ", tangents.size(), " tangents");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (tangents[i].defined())
      check_like(op, "tangent " + std::to_string(i), tangents[i], inputs[i]);
  }
}

}  // namespace lacuna::autograd
