#pragma once

// The library's own access to a Variable. Programs do not get it, because using the value outside
// the graph would go unnoticed and give wrong second derivatives.

#include <string_view>
#include <utility>

#include "lacuna/engine/modes.h"
#include "lacuna/engine/node.h"
#include "lacuna/engine/value.h"
#include "lacuna/engine/variable.h"

namespace lacuna::engine {

class Leaf;

/// The state that all handles of one variable share.
///
/// The graph holds only values and edges, never a Variable. So every handle belongs to the user,
/// and a gradient whose graph refers to its own leaf does not make a reference cycle.
class VariableState final : public Variable::Header {
 public:
  explicit VariableState(Value&& value) : value_(std::move(value)) { describe_value(); }
  explicit VariableState(const Value& value) : value_(value) { describe_value(); }
  ~VariableState() override {
    if (own_leaf) abandon_leaf();
  }

  /// Returns the state of a variable. If that is undefined, this throws on behalf of `op`.
  static VariableState& of(std::string_view op, const Variable& variable) {
    if (!variable.header_) Variable::fail_undefined(op);
    return static_cast<VariableState&>(*variable.header_);
  }

  const Value& value() const { return value_; }
  void set_value(Value value) {
    value_ = std::move(value);
    describe_value();
  }

  const Edge& edge() const { return edge_; }
  void set_edge(Edge edge) {
    edge_ = std::move(edge);
    requires_grad = static_cast<bool>(edge_);
  }

  void abandon_leaf() noexcept;

  Ref<Node> own_leaf;  // outlasts the edge, so that a frozen parameter keeps its gradient

 private:
  void describe_value() {
    sizes = value_.sizes();
    device = value_.stored().device();
    dtype = value_.stored().dtype();
    layout = value_.sparse() ? value_.sparse()->sparsity().layout() : kStrided;
  }

  Value value_;
  Edge edge_;
};

[[noreturn]] void fail_not_dense(std::string_view op, const Variable& x);
[[noreturn]] void fail_not_sparse(std::string_view op, const Variable& x);

/// These return the value of `x`. If it is undefined or of the other kind, they throw on behalf of
/// `op`, so a call may serve as a check alone.
inline const Value& value_of(std::string_view op, const Variable& x) {
  return VariableState::of(op, x).value();
}
inline const DenseTensor& dense_of(std::string_view op, const Variable& x) {
  const DenseTensor* dense = value_of(op, x).dense();
  if (!dense) fail_not_dense(op, x);
  return *dense;
}
inline const SparseTensor& sparse_of(std::string_view op, const Variable& x) {
  const SparseTensor* sparse = value_of(op, x).sparse();
  if (!sparse) fail_not_sparse(op, x);
  return *sparse;
}

extern const Edge kNowhere;

/// Returns where the gradient of `x` goes: nowhere if `x` is undefined or requires none.
inline const Edge& edge_of(const Variable& x) {
  return x.defined() ? VariableState::of("grad", x).edge() : kNowhere;
}

/// Returns the node that keeps the gradient of `x`, or null if none ever did.
Leaf* leaf_of(const Variable& x);

/// Makes a variable whose gradient goes to `edge`.
inline Variable make_variable(Value&& value, Edge edge) {
  Variable made(std::move(value));
  VariableState::of("grad", made).set_edge(std::move(edge));
  return made;
}

/// Makes a new variable the next output of `node`.
inline void become_output_of(const Variable& x, Node& node) {
  VariableState& state = VariableState::of("grad", x);
  state.set_edge(node.add_output(state.value()));
}

inline void mark_view(const Variable& x, bool is_view) {
  VariableState::of("view", x).is_view = is_view;
}

/// Gives `x` the value of `other`, and its place in the graph.
void rebind(const Variable& x, const Variable& other);

/// Gives a leaf another value. It keeps its hooks, and loses its gradient.
void replace_value(const Variable& x, Value value);

/// Starts or stops collecting a gradient for `x`, which must be a leaf.
void set_leaf_requires_grad(const Variable& x, bool requires_grad);

/// Makes a recorded result keep its gradient, as a leaf does.
void keep_gradient(const Variable& x);

}  // namespace lacuna::engine
