#include "lacuna/engine/saved_value.h"

#include "lacuna/tensor/error.h"

namespace lacuna::engine {

void SavedValue::save(const Variable& variable, const Node& owner) {
  if (!variable.defined()) return;
  Storage& storage = *value_.emplace(variable.value("save")).stored().storage();
  storage.add_watchers(1);
  version_ = storage.version();
  is_output_ = variable.edge().node.get() == &owner;
  edge_.output = variable.edge().output;
  if (!is_output_) edge_.node = variable.edge().node;
}

Variable SavedValue::unpack(Node& owner) const {
  if (released_) {
    fail(owner.name(),
         "what it saved for backward was freed by an earlier backward pass; give that pass "
         "retain_graph = true to go through the graph again");
  }
  if (!value_) return {};
  if (value_->stored().storage()->version() != version_) {
    fail(owner.name(), "a tensor of shape ", value_->sizes(),
         " that it saved for backward has since been changed in place; change a clone(), or "
         "change it after backward");
  }
  return Variable(*value_, is_output_ ? Edge{Ref<Node>(&owner), edge_.output} : edge_);
}

void SavedValue::release() noexcept {
  if (!value_) return;
  value_->stored().storage()->add_watchers(-1);
  value_.reset();
  edge_ = {};
  released_ = true;
}

}  // namespace lacuna::engine
