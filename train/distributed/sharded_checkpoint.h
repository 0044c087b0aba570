#pragma once

/// \file
/// Checkpoints of distributed training.

#include <string>
#include <utility>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/distributed/sharded_embedding.h"
#include "lacuna/train/io/checkpoint.h"

namespace lacuna::distributed {

/// An io::Checkpoint for a process group, saved in a folder that all ranks can reach. A save
/// replaces the old state atomically, and can be loaded on any number of ranks. docs/files.md has
/// the format.
///
/// Each rank saves its shard of the sharded tables and of their optimizers' state, and also its
/// generators if those differ between ranks. Everything else is saved once, and it is an error if
/// it differs between ranks.
class ShardedCheckpoint {
 public:
  /// Makes an empty checkpoint for a group.
  explicit ShardedCheckpoint(ProcessGroup group) : group_(std::move(group)) {}

  /// Adds anything that io::Checkpoint::add() accepts, and returns this checkpoint.
  template <class Part>
  ShardedCheckpoint& add(const std::string& name, Part&& part) {
    parts_.add(name, part);
    return *this;
  }

  /// Saves everything that was added to a folder. Every rank must call it.
  void save(const std::string& folder) const;
  /// Restores everything that was added from a folder. Every rank must call it. If each rank saved
  /// generators of its own and there are now more ranks, the extra ranks keep their generators as
  /// they are.
  void load(const std::string& folder);

  /// Whether a save to the folder has ever been completed.
  static bool exists(const std::string& folder);

 private:
  ProcessGroup group_;
  io::Checkpoint parts_;
};

}  // namespace lacuna::distributed
