#pragma once

#include <string>
#include <utility>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/distributed/sharded_embedding.h"
#include "lacuna/train/io/checkpoint.h"

namespace lacuna::distributed {

/// io::Checkpoint for a group. It is a folder that all ranks can reach, holds the old state or the
/// new one as a whole, and loads on any number of ranks. docs/files.md has the format.
///
/// Each rank saves its share of the sharded tables and of their optimizers' state, and its
/// generators unless all ranks' are alike. All else is saved once, and it is an error if the ranks
/// differ in it.
class ShardedCheckpoint {
 public:
  explicit ShardedCheckpoint(ProcessGroup group) : group_(std::move(group)) {}

  /// Takes what io::Checkpoint does.
  template <class Part>
  ShardedCheckpoint& add(const std::string& name, Part&& part) {
    parts_.add(name, part);
    return *this;
  }

  /// Both are collective. If the ranks' generators differed, ranks beyond those that saved keep
  /// their own.
  void save(const std::string& folder) const;
  void load(const std::string& folder);

  /// Whether a save to the folder has ever been completed.
  static bool exists(const std::string& folder);

 private:
  ProcessGroup group_;
  io::Checkpoint parts_;
};

}  // namespace lacuna::distributed
