#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "lacuna/engine/leaf.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::engine {

/// What to do with the gradient of one output of a node once it is complete.
struct Hook {
  uint32_t output;
  /// A function that gets a gradient which it may modify, and returns a replacement or an undefined
  /// one.
  std::shared_ptr<std::function<Variable(Variable)>> run = {};
  bool takes_sparse_gradients = false;
  /// For retain_grad, instead of `run`: a leaf that accumulates the gradient after all other hooks.
  Ref<Leaf> keeper = {};
};

/// A node's hooks, in the order in which they were added.
class Hooks {
 public:
  unsigned add(Hook hook) const {
    const std::scoped_lock lock(mutex_);
    hooks_.emplace(next_id_, std::move(hook));
    return next_id_++;
  }

  bool remove(unsigned id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = hooks_.find(id);
    if (found == hooks_.end() || found->second.keeper) return false;
    hooks_.erase(found);
    return true;
  }

  /// Takes on another node's hooks, under the same ids.
  void copy_from(const Hooks& other) const {
    const std::scoped_lock lock(mutex_, other.mutex_);
    hooks_ = other.hooks_;
    next_id_ = other.next_id_;
  }

  /// A copy, so that a hook may add and remove hooks.
  std::map<unsigned, Hook> all() const {
    const std::scoped_lock lock(mutex_);
    return hooks_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<unsigned, Hook> hooks_;
  mutable unsigned next_id_ = 0;
};

}  // namespace lacuna::engine
