#include "lacuna/autograd/grad.h"

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/accumulation.h"
#include "lacuna/engine/backward.h"
#include "lacuna/engine/hooks.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna {
namespace autograd {
namespace {

void check_requires_grad(std::string_view op, std::string_view what, size_t i, const Tensor& x) {
  if (!x.defined()) fail(op, what, ' ', i, " is undefined");
  if (!x.requires_grad()) fail(op, what, ' ', i, " does not require a gradient");
}

std::vector<engine::Seed> make_seeds(std::string_view op, const variable_list& outputs,
                                     const variable_list& grads, bool create_graph) {
  if (!grads.empty() && grads.size() != outputs.size()) {
    fail(op, "there are ", outputs.size(), " outputs, but ", grads.size(), " gradients for them");
  }
  const AutoGradMode mode(create_graph);
  std::vector<engine::Seed> seeds;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = outputs[i];
    check_requires_grad(op, "output", i, output);
    const bool given = !grads.empty() && grads[i].defined();
    if (!given && output.numel() != 1) {
      fail(op, "output ", i, " has shape ", output.sizes(),
           ", so it needs a gradient of that shape; or take its sum() first");
    }
    seeds.push_back({edge_of(output), given ? grads[i].to(output.dtype()) : ones_like(output)});
  }
  return seeds;
}

}  // namespace

void backward(const variable_list& outputs, const variable_list& grad_outputs,
              std::optional<bool> retain_graph, bool create_graph) {
  engine::accumulate_into_leaves(make_seeds("backward", outputs, grad_outputs, create_graph),
                                 {retain_graph.value_or(create_graph), create_graph});
}

variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs, std::optional<bool> retain_graph,
                   bool create_graph, bool allow_unused) {
  std::vector<engine::Edge> targets;
  for (const Tensor& input : inputs) {
    check_requires_grad("grad", "input", targets.size(), input);
    targets.push_back(edge_of(input));
  }
  variable_list grads;
  for (engine::Variable& found :
       engine::gradients_at(make_seeds("grad", outputs, grad_outputs, create_graph), targets,
                            {retain_graph.value_or(create_graph), create_graph})) {
    if (!found.defined() && !allow_unused) {
      fail("grad", "the outputs do not depend on input ", grads.size(),
           "; pass allow_unused = true if that is intended");
    }
    grads.emplace_back(std::move(found));
  }
  return grads;
}

}  // namespace autograd

const Tensor& Tensor::requires_grad_(bool requires_grad) const {
  set_leaf_requires_grad(*this, requires_grad);
  return *this;
}

Tensor Tensor::grad() const { return leaf_of(*this) ? leaf_of(*this)->grad() : Variable(); }

MutableGrad Tensor::mutable_grad() const { return MutableGrad(*this); }

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph,
                      bool create_graph) const {
  autograd::backward({*this}, {gradient}, retain_graph, create_graph);
}

void Tensor::retain_grad() const {
  if (!requires_grad()) fail("retain_grad", "the tensor does not require a gradient");
  keep_gradient(*this);
}

unsigned Tensor::add_hook(std::function<Tensor(const Tensor&)> hook,
                          bool takes_sparse_grads) const {
  if (!requires_grad()) fail("register_hook", "the tensor does not require a gradient");
  auto run =
      std::make_shared<std::function<Variable(Variable)>>([hook = std::move(hook)](Tensor grad) {
        Tensor replacement = hook(grad);
        return replacement.defined() ? std::move(replacement) : std::move(grad);
      });
  return edge_of(*this).node->hooks().add(
      {edge_of(*this).output, std::move(run), takes_sparse_grads});
}

void Tensor::remove_hook(unsigned id) const {
  const engine::Node* node = requires_grad() ? edge_of(*this).node.get() : leaf_of(*this);
  if (!node || !node->hooks().remove(id)) fail("remove_hook", "the tensor has no hook ", id);
}

MutableGrad& MutableGrad::operator=(const Tensor& grad) {
  if (engine::Leaf* leaf = leaf_of(leaf_)) {
    leaf->set_grad(grad.defined()
                       ? engine::own(engine::conform("mutable_grad", grad, leaf->outputs()[0]))
                       : Variable());
  } else if (grad.defined()) {
    fail("mutable_grad", "only a leaf that requires a gradient can hold one");
  }
  Tensor::operator=(leaf_.grad());
  return *this;
}

}  // namespace lacuna
