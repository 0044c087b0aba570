#include "lacuna/engine/variable.h"

#include "lacuna/engine/hooks.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/tensor/error.h"

namespace lacuna::engine {

constinit const Edge Variable::kNowhere;

void Variable::rebind(const Variable& other) const {
  const bool keeps_gradient = state_->own_leaf && !is_leaf();
  if (state_->own_leaf) state_->abandon_leaf();
  state_->value = other.state_->value;
  state_->edge = other.state_->edge;
  if (keeps_gradient) keep_gradient();
}

void Variable::replace_value(Value value) const {
  Ref<Leaf> next;
  if (const Leaf* old = leaf(); old && is_floating_point(value.stored().dtype())) {
    next = Ref<Leaf>::make(value);
    next->set_collecting(requires_grad());
    if (old->find_hooks()) next->hooks().copy_from(old->hooks());
  }
  if (state_->own_leaf) {
    if (requires_grad()) leaf()->mark_replaced();
    state_->abandon_leaf();
  }
  state_->value = std::move(value);
  state_->edge = requires_grad() ? Edge{next} : Edge{};
  state_->own_leaf = std::move(next);
}

void Variable::set_leaf_requires_grad(bool requires_grad) const {
  constexpr std::string_view kOp = "requires_grad_";
  State& self = state(kOp);
  if (requires_grad == this->requires_grad()) return;
  if (!is_leaf()) {
    fail(kOp, "this tensor is the result of ", edge().node->name(),
         ", not a leaf; detach() gives one that requires no gradient");
  }
  if (!is_floating_point(dtype())) {
    fail(kOp, "only floating-point tensors can require a gradient, and this one is ", dtype());
  }
  if (requires_grad && !self.own_leaf) self.own_leaf = Ref<Leaf>::make(self.value);
  if (self.own_leaf) leaf()->set_collecting(requires_grad);
  // A parameter is a tensor in its own right, whatever it was cut from.
  if (Storage& storage = *self.value.stored().storage(); requires_grad && storage.is_excerpt())
    storage.mark_excerpt(false);
  self.edge = requires_grad ? Edge{self.own_leaf} : Edge{};
}

void Variable::keep_gradient() const {
  if (is_leaf() || state_->own_leaf) return;
  const auto keeper = Ref<Leaf>::make(state_->value);
  edge().node->hooks().add({.output = edge().output, .keeper = keeper});
  state_->own_leaf = keeper;
}

Leaf* Variable::leaf() const {
  const State& self = state("grad");
  Node* node = self.own_leaf ? self.own_leaf.get() : self.edge.node.get();
  return node && node->is_leaf() ? static_cast<Leaf*>(node) : nullptr;
}

void Variable::State::abandon_leaf() noexcept {
  auto& leaf = static_cast<Leaf&>(*own_leaf);
  leaf.set_collecting(false);
  leaf.set_grad({});
  own_leaf = {};
}

void Variable::fail_undefined(std::string_view op) { fail(op, "the tensor is undefined"); }

void Variable::fail_not_dense(std::string_view op) const {
  fail(op, "expected a dense tensor, but got a ", layout(), " one of shape ", sizes(),
       "; use to_dense(), or with_values(f(values())) to work on the stored entries");
}

void Variable::fail_not_sparse(std::string_view op) const {
  fail(op, "expected a sparse tensor, but got a dense one of shape ", sizes());
}

}  // namespace lacuna::engine
