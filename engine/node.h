#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lacuna/engine/value.h"
#include "lacuna/sparse/sparsity.h"
#include "lacuna/tensor/runtime/internal/ref.h"
#include "lacuna/tensor/runtime/stream.h"
#include "lacuna/tensor/support/lazy.h"
#include "lacuna/tensor/support/small_vector.h"

namespace lacuna::engine {

class Hooks;
class Node;
class Variable;
struct Window;

/// What the gradient of one output of a node must look like.
struct OutputSpec {
  explicit OutputSpec(const Value& value);

  Dims sizes;
  DType dtype;
  Device device;
  std::optional<Sparsity> sparsity;
};

/// Where a gradient goes: to one output of a node. Without a node, nowhere.
struct Edge {
  explicit operator bool() const { return static_cast<bool>(node); }
  const OutputSpec& spec() const;

  Ref<Node> node;
  uint32_t output = 0;
};

/// One run of a node's derivative.
struct BackwardCall {
  std::span<Variable> output_grads;  // given, and the node's to take; not all undefined
  std::span<const bool> wanted;      // for each input
  std::span<Variable> input_grads;   // to be set; undefined means zero
};

/// An operation in the graph. It has an edge for each input and a spec for each output.
class Node : public RefCounted {
 public:
  virtual std::string_view name() const = 0;
  virtual void backward(const BackwardCall& call) = 0;

  /// Frees what was saved for backward.
  virtual void release() {}

  /// Whether the gradient of a dense output may be given as sparse rows.
  virtual bool takes_sparse_gradients() const { return false; }

  /// Whether it may even be given as the ingredients of such rows.
  virtual bool takes_lookups() const { return false; }

  /// If not null, the gradient that `backward` returns covers only this window of its input's
  /// stored values, and is zero elsewhere.
  virtual const Window* window() const { return nullptr; }

  virtual bool is_leaf() const { return false; }

  std::span<const Edge> edges() const { return edges_; }
  std::span<const OutputSpec> outputs() const { return outputs_; }

  /// Grows with the time of creation on each thread, and is above that of every input's node.
  uint64_t sequence() const { return sequence_; }

  /// The name of the public operation that made this node, if a profiler was running, or else its
  /// own name.
  std::string_view traced_name() const { return traced_name_.empty() ? name() : traced_name_; }

  /// The stream, and so the device, on which the operation ran. Its derivative runs there too.
  Stream stream() const { return stream_; }

  /// When the operation ran, by cuda::check_clock().
  uint64_t moment() const { return moment_; }

  /// `find_hooks` is null if the node never had any.
  const Hooks& hooks() const;
  const Hooks* find_hooks() const { return hooks_.peek(); }

  void add_input(const Edge& edge);

  /// Declares the next output, and returns the edge that leads to it.
  Edge add_output(const Value& value);

  /// Destroys a node and those that only it kept alive, without recursion.
  static void destroy(Node* node) noexcept;

 protected:
  Node();
  ~Node() override;

  void describe_output(const Value& value) { outputs_[0] = OutputSpec(value); }

 private:
  SmallVector<Edge, 2> edges_;
  SmallVector<OutputSpec, 1> outputs_;
  Stream stream_;
  Lazy<Hooks> hooks_;
  std::string_view traced_name_;
  uint64_t sequence_;
  uint64_t moment_ = 0;
  Node* next_to_destroy_ = nullptr;
};

inline const OutputSpec& Edge::spec() const { return node->outputs()[output]; }

}  // namespace lacuna::engine
