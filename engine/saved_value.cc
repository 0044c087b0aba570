#include "lacuna/engine/saved_value.h"

#include <utility>

#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::engine {

void SavedValue::save(const Variable& variable, const Node& owner) {
  if (!variable.defined()) return;
  is_output_ = edge_of(variable).node.get() == &owner;
  edge_.output = edge_of(variable).output;
  if (!is_output_) edge_.node = edge_of(variable).node;
  if (Recomputation* stretch = Recomputation::running()) [[unlikely]] {
    if (const auto slot = stretch->intercept(variable, owner)) {
      recomputation_ = Ref<RefCounted>(stretch);
      version_ = *slot;
      return;
    }
  }
  Storage& storage = *value_.emplace(value_of("save", variable)).stored().storage();
  storage.add_watchers(1);
  version_ = storage.version();
}

Variable SavedValue::unpack(Node& owner) const {
  if (released_) {
    fail(owner.name(),
         "what it saved for backward was freed by an earlier backward pass; give that pass "
         "retain_graph = true to go through the graph again");
  }
  const auto edge = [&] { return is_output_ ? Edge{Ref<Node>(&owner), edge_.output} : edge_; };
  if (recomputation_)
    return make_variable(static_cast<Recomputation&>(*recomputation_).take(version_, owner),
                         edge());
  if (!value_) return {};
  if (value_->stored().storage()->version() != version_) {
    fail(owner.name(), "a tensor of shape ", value_->sizes(),
         " that it saved for backward has since been changed in place; change a clone(), or "
         "change it after backward");
  }
  return make_variable(Value(*value_), edge());
}

void SavedValue::release() noexcept {
  if (value_) {
    value_->stored().storage()->add_watchers(-1);
    value_.reset();
  } else if (recomputation_) {
    static_cast<Recomputation&>(*std::exchange(recomputation_, {})).forget(version_);
  } else {
    return;
  }
  edge_ = {};
  released_ = true;
}

}  // namespace lacuna::engine
