#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "lacuna/engine/grad_mode.h"
#include "lacuna/engine/node.h"
#include "lacuna/engine/value.h"
#include "lacuna/tensor/support/ref.h"

namespace lacuna::engine {

class Leaf;

/// Who reaches for a variable's value. Lacuna's operations record what they do with it, and a
/// program does not, so for a program that is a way out of the graph.
enum class Reader : uint8_t { kLibrary, kProgram };

#ifdef LACUNA_LIBRARY
constexpr Reader kCaller = Reader::kLibrary;
#else
constexpr Reader kCaller = Reader::kProgram;
#endif

/// A value and its place in the graph. Copies are handles to the same variable.
///
/// The graph never holds a Variable, only values and edges. So the handles are all the user's, and
/// a gradient that refers back to its own leaf does not keep it alive.
class Variable {
 public:
  Variable() = default;
  explicit Variable(Value&& value, Edge edge = {})
      : state_(Ref<State>::make(std::move(value), std::move(edge))) {}
  explicit Variable(const Value& value, Edge edge = {})
      : state_(Ref<State>::make(value, std::move(edge))) {}

  bool defined() const { return static_cast<bool>(state_); }
  bool is_same(const Variable& other) const { return state_ == other.state_; }
  int64_t use_count() const { return state_ ? state_->use_count() : 0; }

  /// True for all three sparse layouts.
  bool is_sparse() const { return state_ && state_->value.sparse(); }
  Layout layout() const {
    return is_sparse() ? state_->value.sparse()->sparsity().layout() : kStrided;
  }
  IntArrayRef sizes() const { return state("sizes").value.sizes(); }
  DType dtype() const { return state("dtype").value.stored().dtype(); }
  Device device() const { return state("device").value.stored().device(); }

  bool requires_grad() const { return state_ && state_->edge; }
  bool is_leaf() const { return !requires_grad() || edge().node->is_leaf(); }
  bool is_view() const { return state_ && state_->is_view; }

  // The value, or an error on behalf of `op` if it is undefined or of the other kind.
  const Value& value(std::string_view op, Reader reader = kCaller) const {
    if (reader == Reader::kProgram) graph_was_bypassed |= requires_grad();
    return state(op).value;
  }
  const DenseTensor& dense(std::string_view op, Reader reader = kCaller) const {
    if (!value(op, reader).dense()) fail_not_dense(op);
    return *state_->value.dense();
  }
  const SparseTensor& sparse(std::string_view op, Reader reader = kCaller) const {
    if (!value(op, reader).sparse()) fail_not_sparse(op);
    return *state_->value.sparse();
  }

  /// Where this variable's gradient goes; nowhere if it is undefined or requires none.
  const Edge& edge() const { return state_ ? state_->edge : kNowhere; }

  /// Makes a new variable the next output of `node`.
  void become_output_of(Node& node) const { state_->edge = node.add_output(state_->value); }
  void mark_view(bool is_view) const { state_->is_view = is_view; }

  /// Takes on another variable's value and place in the graph.
  void rebind(const Variable& other) const;

  /// Gives a leaf another value. It keeps its hooks, and loses its gradient.
  void replace_value(Value value) const;

  /// Starts or stops collecting a gradient here. An error for the result of a recorded operation.
  void set_leaf_requires_grad(bool requires_grad) const;

  /// Makes a recorded result keep its gradient, as a leaf does.
  void keep_gradient() const;

  /// Where the gradient is kept, or null if none ever was.
  Leaf* leaf() const;

 private:
  struct State : RefCounted {
    template <class Source>
    State(Source&& source, Edge to) : value(std::forward<Source>(source)), edge(std::move(to)) {}
    ~State() override {
      if (own_leaf) abandon_leaf();
    }
    void abandon_leaf() noexcept;

    Value value;
    Edge edge;
    Ref<Node> own_leaf;  // outlasts the edge, so that a frozen parameter keeps its gradient
    bool is_view = false;
  };

  State& state(std::string_view op) const {
    if (!state_) fail_undefined(op);
    return *state_;
  }

  [[noreturn]] static void fail_undefined(std::string_view op);
  [[noreturn]] void fail_not_dense(std::string_view op) const;
  [[noreturn]] void fail_not_sparse(std::string_view op) const;

  static const Edge kNowhere;

  Ref<State> state_;
};

}  // namespace lacuna::engine
