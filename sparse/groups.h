#pragma once

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/runtime/internal/ref.h"
#include "lacuna/tensor/support/lazy.h"

namespace lacuna {

/// Marks indices that are cached, and so may next be read on another stream. The user cannot know
/// when they were computed, so that stream is made to wait for them automatically.
inline DenseTensor kept(DenseTensor indices) {
  if (indices.defined()) indices.storage()->order_future_users();
  return indices;
}

/// The positions of a list of keys, grouped by key. Immutable and cheap to copy.
///
/// Only keys that occur have a group, so time and memory do not grow with the range of the keys.
class Groups {
 public:
  /// Groups an index vector of keys in [0, bound), which no one may change afterwards.
  Groups(const DenseTensor& keys, int64_t bound);

  int64_t size() const { return keys().numel(); }
  int64_t members() const { return state_->members; }

  /// The key of each group, ascending.
  const DenseTensor& keys() const { return state_->keys; }
  /// The positions, group after group. Undefined if the keys were sorted.
  const DenseTensor& order() const { return state_->order; }
  /// Where each group starts in order(), followed by the number of members. Undefined if no key
  /// repeats.
  const DenseTensor& offsets() const { return state_->offsets; }
  /// The offsets as they would be if each key below `bound` had a group.
  DenseTensor offsets_of_all(int64_t bound) const;

  /// The number of members of each group.
  DenseTensor counts() const;
  /// The group of each position, for when some key repeats.
  const DenseTensor& membership() const;

  /// The groups of the same keys after they are sorted.
  Groups sorted() const;

  /// Pairs of a wanted key and a position that has it, in the order of the wanted keys.
  struct Matches {
    DenseTensor wanted;
    DenseTensor positions;
  };
  Matches match(const DenseTensor& wanted) const;

 private:
  struct State : RefCounted {
    int64_t members = 0;
    DenseTensor keys;
    DenseTensor order;
    DenseTensor offsets;
    Lazy<DenseTensor> membership;
  };

  Groups() = default;

  Ref<State> state_ = Ref<State>::make();
};

}  // namespace lacuna
