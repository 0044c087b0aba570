#pragma once

#include <cstdint>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/dense/indices.h"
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
///
/// On CUDA the host must wait to learn how many groups there are. So there the keys are only sorted
/// at first, and the members that need that number find it when they are first called.
class Groups {
 public:
  /// Groups an index vector of keys in [0, bound), which no one may change afterwards. With
  /// `payloads`, order() has those in place of positions.
  Groups(const DenseTensor& keys, int64_t bound, const DenseTensor& payloads = {});

  /// The same for keys that are known to ascend.
  static Groups of_sorted(const DenseTensor& keys, int64_t bound);

  int64_t members() const { return state_->members; }
  /// The positions, group after group. Undefined if the keys are known to have been sorted.
  const DenseTensor& order() const { return state_->order; }
  /// The key of each member, in that order. Only on CUDA.
  const DenseTensor& sorted_keys() const { return state_->sorted_keys; }
  /// The offsets as they would be if each key below the bound had a group.
  DenseTensor offsets_of_all() const;
  /// Offsets of the groups, and perhaps of some empty ones. They make the host wait only if the
  /// bound is far above the number of members. Only on CUDA, and if there are members.
  const DenseTensor& segments() const;

  // These need the number of groups.

  int64_t size() const { return keys().numel(); }
  /// The key of each group, ascending.
  const DenseTensor& keys() const { return runs().keys; }
  /// Where each group starts in order(), followed by the number of members. Undefined if no key
  /// repeats.
  const DenseTensor& offsets() const { return runs().offsets; }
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
  struct Runs {
    DenseTensor keys;
    DenseTensor offsets;
  };

  struct State : RefCounted {
    int64_t members = 0;
    int64_t bound = 0;
    DenseTensor order;
    DenseTensor sorted_keys;
    Lazy<Runs> runs;
    Lazy<DenseTensor> segments;
    Lazy<DenseTensor> membership;
  };

  Groups() = default;
  Groups(dense::Sorted sorted, int64_t bound);

  const Runs& runs() const;

  Ref<State> state_ = Ref<State>::make();
};

}  // namespace lacuna
