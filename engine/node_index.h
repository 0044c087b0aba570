#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "lacuna/tensor/runtime/host/host_memory.h"

namespace lacuna::engine {

class Node;

/// Numbers nodes in the order in which a pass visits them. The pass keeps its state under these
/// numbers and not in the nodes, because passes on other threads may share the nodes.
class NodeIndex {
 public:
  /// The node's number, and whether it is new.
  std::pair<uint32_t, bool> insert(const Node* node) {
    if (2 * size_t{size_} >= slots_.size()) grow();
    Slot& slot = probe(node);
    if (slot.node) return {slot.number, false};
    slot = {node, size_++};
    return {slot.number, true};
  }

 private:
  struct Slot {
    const Node* node = nullptr;
    uint32_t number = 0;
  };

  Slot& probe(const Node* node) {
    const size_t mask = slots_.size() - 1;
    size_t at = reinterpret_cast<uintptr_t>(node) * 0x9E3779B97F4A7C15U >> 32 & mask;
    while (slots_[at].node && slots_[at].node != node) at = (at + 1) & mask;
    return slots_[at];
  }

  void grow() {
    const size_t capacity = slots_.empty() ? 64 : 4 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, cpu::CachedVector<Slot>(capacity))) {
      if (slot.node) probe(slot.node) = slot;
    }
  }

  cpu::CachedVector<Slot> slots_;
  uint32_t size_ = 0;
};

}  // namespace lacuna::engine
