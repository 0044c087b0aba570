#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/distributed/sharded_embedding.h"
#include "lacuna/train/io/checkpoint.h"
#include "lacuna/train/optim/optimizer.h"

namespace lacuna::distributed {

/// io::Checkpoint for a group. It is a folder that all ranks can reach, holds the old state or the
/// new one as a whole, and loads on any number of ranks. docs/files.md has the format.
///
/// Each rank saves its share of the sharded tables and of their optimizers' state, and its
/// generators unless all ranks' are alike. All else is taken from rank 0.
class ShardedCheckpoint {
 public:
  explicit ShardedCheckpoint(ProcessGroup group) : group_(std::move(group)) {}

  /// Takes what io::Checkpoint does. A table's optimizer needs the table's module to be added too.
  template <class Part>
  ShardedCheckpoint& add(const std::string& name, Part&& part) {
    parts_.add(name, part);
    using Plain = std::remove_cvref_t<Part>;
    if constexpr (std::derived_from<Plain, nn::Module>) modules_.push_back(&part);
    if constexpr (std::derived_from<Plain, optim::Optimizer>) optimizers_[name] = &part;
    if constexpr (std::same_as<Plain, Generator>) generators_.insert(name);
    return *this;
  }

  /// Both are collective. If the ranks' generators differed, ranks beyond those that saved keep
  /// their own.
  void save(const std::string& folder) const;
  void load(const std::string& folder);

  /// Whether a save to the folder has ever been completed.
  static bool exists(const std::string& folder);

 private:
  // The entries of a state that are shares, and the rows of their whole tables.
  std::map<std::string, int64_t> shares_in(const StateDict& state) const;

  ProcessGroup group_;
  io::Checkpoint parts_;
  std::vector<const nn::Module*> modules_;
  std::map<std::string, const optim::Optimizer*> optimizers_;
  std::set<std::string> generators_;
};

}  // namespace lacuna::distributed
