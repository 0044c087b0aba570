#include "lacuna/autograd/functional.h"

#include <tuple>
#include <vector>

#include "lacuna/autograd/internal/linearization.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::autograd {
namespace {

Tensor stored_numbers(const Tensor& x) { return x.is_sparse() ? x.values() : x; }

variable_list jacobian_of(const Linearization& f, bool create_graph) {
  const AutoGradMode mode(create_graph);
  const Tensor y = f.value();
  const Dims sizes = value_of("jacobian", y).stored().sizes().dims();
  std::vector<variable_list> rows(f.inputs().size());
  for (int64_t k = 0; k < product(sizes); ++k) {
    const Tensor unit = y.new_zeros(sizes);
    unit.flatten()[k] = 1;
    const variable_list grads = f.pull_back(y.is_sparse() ? y.with_values(unit) : unit);
    for (size_t i = 0; i < grads.size(); ++i) rows[i].push_back(stored_numbers(grads[i]));
  }
  variable_list blocks(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const Tensor& x = f.inputs()[i];
    if (!x.requires_grad()) continue;
    const Dims block = concat(sizes, value_of("jacobian", x).stored().sizes());
    blocks[i] = rows[i].empty() ? x.new_zeros(block) : internal::shaped(stack(rows[i]), block);
  }
  return blocks;
}

}  // namespace

std::tuple<Tensor, variable_list> vjp(const TensorFunction& f, const variable_list& inputs,
                                      const Tensor& cotangent, bool create_graph) {
  const Linearization linear("vjp", f, inputs, create_graph);
  return {linear.value(), linear.pull_back(cotangent)};
}

std::tuple<Tensor, Tensor> jvp(const TensorFunction& f, const variable_list& inputs,
                               const variable_list& tangents, bool create_graph) {
  Linearization linear("jvp", f, inputs, create_graph);
  return {linear.value(), linear.push_forward(tangents)};
}

std::tuple<Tensor, variable_list> hvp(const TensorFunction& f, const variable_list& inputs,
                                      const variable_list& tangents, bool create_graph) {
  const Linearization linear("hvp", f, inputs, create_graph);
  check_tangents("hvp", tangents, inputs);
  return {linear.value(), dense_grad(linear.gradients(), linear.inputs(), tangents, create_graph)};
}

variable_list jacobian(const TensorFunction& f, const variable_list& inputs, bool create_graph) {
  return jacobian_of(Linearization("jacobian", f, inputs, create_graph), create_graph);
}

std::vector<variable_list> hessian(const TensorFunction& f, const variable_list& inputs,
                                   bool create_graph) {
  const Linearization linear("hessian", f, inputs, create_graph);
  std::vector blocks(inputs.size(), variable_list(inputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_floating_point()) blocks[i] = jacobian_of(linear.gradient(i), create_graph);
  }
  return blocks;
}

}  // namespace lacuna::autograd
