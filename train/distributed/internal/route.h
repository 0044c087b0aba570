#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/groups.h"
#include "lacuna/train/distributed/internal/exchange.h"
#include "lacuna/train/distributed/process_group.h"

namespace lacuna::distributed {

/// Row r of a table belongs to rank r % ranks, as its row r / ranks. This round-robin order spreads
/// the popular rows, which tend to be neighbours.
struct Sharding {
  int64_t rows_of(int rank) const { return rows / ranks + (rank < rows % ranks); }

  int64_t rows;
  int ranks;
};

/// The communication plan of one lookup: the distinct rows that each rank needs, already sent to
/// the ranks that own them.
class Route {
 public:
  /// Collective. `ids` gives this rank's, which are checked.
  Route(ProcessGroup group, std::string_view op, Sharding sharding, const std::string& terms,
        const std::function<Tensor()>& ids);

  /// The ids, grouped. The groups are in the order of their owners.
  const Groups& distinct() const { return *distinct_; }
  /// Which of the groups has an id; -1 if none.
  int64_t find(int64_t id) const;
  /// The rows of this rank's shard that were requested, in order of the requesting rank.
  const DenseTensor& named() const { return named_; }

  /// Collective. from_owners takes a row for each element of `named`, and returns one for each
  /// group of `distinct`; to_owners goes the other way.
  DenseTensor from_owners(const DenseTensor& rows) const;
  DenseTensor to_owners(const DenseTensor& rows) const;

  const ProcessGroup& group() const { return group_; }

 private:
  ProcessGroup group_;
  int64_t longest_share_;
  std::unique_ptr<Groups> distinct_;
  Bounds by_owner_;
  Bounds by_asker_;
  DenseTensor named_;
};

}  // namespace lacuna::distributed
