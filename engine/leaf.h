#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "lacuna/engine/node.h"
#include "lacuna/engine/variable.h"

namespace lacuna::engine {

/// Where the graph ends for a variable that the user made, and where its gradient is kept.
class Leaf final : public Node {
 public:
  explicit Leaf(const Value& value) { add_output(value); }

  std::string_view name() const override { return "leaf"; }
  bool is_leaf() const override { return true; }
  void backward(const BackwardCall& /*call*/) override {}

  /// False once the variable is frozen or gone.
  bool is_collecting() const { return collecting_.load(std::memory_order_relaxed); }
  void set_collecting(bool collecting) { collecting_.store(collecting, std::memory_order_relaxed); }

  Variable grad() const {
    const std::scoped_lock lock(mutex_);
    return grad_;
  }

  /// The gradient must conform to the leaf, or be undefined.
  void set_grad(Variable grad) {
    const std::scoped_lock lock(mutex_);
    std::swap(grad_, grad);
  }

  struct Contribution {
    Leaf* leaf;
    Variable grad;
  };

  /// Adds to the gradients of different leaves: to all of them or, if this throws, to none.
  static void commit(std::span<Contribution> contributions);

 private:
  mutable std::mutex mutex_;
  Variable grad_;
  std::atomic<bool> collecting_ = true;
};

}  // namespace lacuna::engine
