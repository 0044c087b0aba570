#include "lacuna/engine/variable.h"

#include "lacuna/engine/hooks.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {

constinit const Edge kNowhere;

Variable::Variable(Value&& value) : header_(Ref<VariableState>::make(std::move(value))) {}
Variable::Variable(const Value& value) : header_(Ref<VariableState>::make(value)) {}

bool Variable::is_leaf() const { return !requires_grad() || edge_of(*this).node->is_leaf(); }

void Variable::fail_undefined(std::string_view op) { fail(op, "the tensor is undefined"); }

void VariableState::abandon_leaf() noexcept {
  auto& leaf = static_cast<Leaf&>(*own_leaf);
  leaf.set_collecting(false);
  leaf.set_grad({});
  own_leaf = {};
}

void fail_not_dense(std::string_view op, const Variable& x) {
  fail(op, "expected a dense tensor, but got a ", x.layout(), " one of shape ", x.sizes(),
       "; use to_dense(), or with_values(f(values())) to work on the stored entries");
}

void fail_not_sparse(std::string_view op, const Variable& x) {
  fail(op, "expected a sparse tensor, but got a dense one of shape ", x.sizes());
}

Leaf* leaf_of(const Variable& x) {
  const VariableState& state = VariableState::of("grad", x);
  Node* node = state.own_leaf ? state.own_leaf.get() : state.edge().node.get();
  return node && node->is_leaf() ? static_cast<Leaf*>(node) : nullptr;
}

void rebind(const Variable& x, const Variable& other) {
  VariableState& state = VariableState::of("rebind", x);
  const bool keeps_gradient = state.own_leaf && !x.is_leaf();
  if (state.own_leaf) state.abandon_leaf();
  state.set_value(value_of("rebind", other));
  state.set_edge(edge_of(other));
  if (keeps_gradient) keep_gradient(x);
}

void replace_value(const Variable& x, Value value) {
  VariableState& state = VariableState::of("set_data", x);
  Ref<Leaf> next;
  if (Leaf* old = leaf_of(x); old && is_floating_point(value.stored().dtype())) {
    next = Ref<Leaf>::make(value);
    next->set_collecting(x.requires_grad());
    next->assigns_own_rows = old->assigns_own_rows;
    for (const auto& keeper : old->row_keepers()) next->add_row_keeper(keeper);
    if (old->find_hooks()) next->hooks().copy_from(old->hooks());
  }
  if (state.own_leaf) {
    if (x.requires_grad()) leaf_of(x)->mark_replaced();
    state.abandon_leaf();
  }
  state.set_value(std::move(value));
  state.set_edge(x.requires_grad() ? Edge{next} : Edge{});
  state.own_leaf = std::move(next);
}

void set_leaf_requires_grad(const Variable& x, bool requires_grad) {
  constexpr std::string_view kOp = "requires_grad_";
  VariableState& state = VariableState::of(kOp, x);
  if (requires_grad == x.requires_grad()) return;
  if (!x.is_leaf()) {
    fail(kOp, "this tensor is the result of ", state.edge().node->name(),
         ", not a leaf; detach() gives one that requires no gradient");
  }
  if (!is_floating_point(x.dtype())) {
    fail(kOp, "only floating-point tensors can require a gradient, and this one is ", x.dtype());
  }
  if (requires_grad && !state.own_leaf) state.own_leaf = Ref<Leaf>::make(state.value());
  if (state.own_leaf) leaf_of(x)->set_collecting(requires_grad);
  // A parameter must be writable, even if it began as a read-only copy of part of a sparse tensor.
  if (Storage& storage = *state.value().stored().storage(); requires_grad && storage.is_excerpt())
    storage.mark_excerpt(false);
  state.set_edge(requires_grad ? Edge{state.own_leaf} : Edge{});
}

void keep_gradient(const Variable& x) {
  VariableState& state = VariableState::of("retain_grad", x);
  if (x.is_leaf() || state.own_leaf) return;
  const auto keeper = Ref<Leaf>::make(state.value());
  state.edge().node->hooks().add({.output = state.edge().output, .keeper = keeper});
  state.own_leaf = keeper;
}

}  // namespace lacuna::engine
