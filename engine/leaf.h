#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/engine/node.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::engine {

/// Something that keeps numbers for each row of a leaf, such as an optimizer.
class RowKeeper {
 public:
  /// These rows, which ascend and are on the CPU, now stand for something else.
  virtual void forget_rows(const DenseTensor& rows) = 0;

 protected:
  ~RowKeeper() = default;
};

/// The node at which the graph ends for a tensor that the user made. It holds that tensor's
/// gradient.
class Leaf final : public Node {
 public:
  explicit Leaf(const Value& value) {
    add_output(value);
    value.stored().storage()->mark_trained();
  }

  std::string_view name() const override { return "leaf"; }
  bool is_leaf() const override { return true; }
  void backward(const BackwardCall& /*call*/) override {}

  /// False once the variable is frozen or gone.
  bool is_collecting() const { return collecting_.load(std::memory_order_relaxed); }
  void set_collecting(bool collecting) { collecting_.store(collecting, std::memory_order_relaxed); }

  /// Whether the variable has since got other data, to which this leaf's gradient would not apply.
  bool was_replaced() const { return replaced_.load(std::memory_order_relaxed); }
  void mark_replaced() { replaced_.store(true, std::memory_order_relaxed); }

  Variable grad();

  /// The gradient as the ingredients of lookups, if it has no other part and has not been read.
  std::optional<sparse::Lookups> lookups();

  /// Whether the gradient has a part that may come from a bad index, whose error has been thrown.
  bool is_spoiled();

  /// The gradient must conform to the leaf, or be undefined.
  void set_grad(Variable grad);

  /// Makes this the leaf of a value with more rows, whose gradient so far is `grad`.
  void grow(const Value& value, Variable grad);

  struct Contribution {
    Leaf* leaf;
    Variable grad;
  };

  /// Adds to the gradients of different leaves: to all of them or, if this throws, to none.
  static void commit(std::span<Contribution> contributions);

  void add_row_keeper(const std::shared_ptr<RowKeeper>& keeper);
  /// Those that are still alive.
  std::vector<std::shared_ptr<RowKeeper>> row_keepers();

  /// Whether what each row stands for depends on the data that this process has seen.
  bool assigns_own_rows = false;

 private:
  // The sum of the passes so far.
  struct Total {
    Variable grad = {};
    // For a half type, the Float sum that `grad` was rounded from, so that many small gradients
    // still add up.
    DenseTensor unrounded = {};
    // Sparse gradients that are still to be added. Merging each as it comes would be quadratic.
    std::vector<Variable> pending = {};
    int64_t pending_entries = 0;
    // Lookups that are still to be added, even if there is no `grad` yet.
    std::optional<sparse::Lookups> lookups = {};
  };

  bool can_keep(const sparse::Lookups& incoming) const;
  bool can_postpone(const Variable& incoming) const;
  Total merged(const Variable& incoming) const;

  std::mutex mutex_;
  Total total_;
  std::vector<std::weak_ptr<RowKeeper>> row_keepers_;
  uint64_t moment_ = 0;  // of the last addition, or of one that spoiled the total
  std::atomic<bool> collecting_ = true;
  std::atomic<bool> replaced_ = false;
};

}  // namespace lacuna::engine
