#pragma once

#include <cstdint>
#include <optional>

#include "lacuna/engine/node.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna::engine {

/// A value that a node keeps for its derivative, with the version that it had.
class SavedValue : Scoped {
 public:
  SavedValue() {}  // NOLINT(modernize-use-equals-default): that would zero the whole value
  ~SavedValue() { release(); }

  /// Saves a variable for `owner`, of which it may be an output. An undefined one stays undefined.
  void save(const Variable& variable, const Node& owner);

  /// The variable again; an error if it has been released or written to.
  Variable unpack(Node& owner) const;

  void release() noexcept;

 private:
  std::optional<Value> value_;
  Edge edge_;                      // without a node for the owner's own output, to avoid a cycle
  uint64_t version_ = 0;           // or the slot in the recomputation
  Ref<RefCounted> recomputation_;  // which gives the value, if it is not kept
  bool is_output_ = false;
  bool released_ = false;
};

}  // namespace lacuna::engine
