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

/// Row r of a table belongs to rank r % ranks, as its row r / ranks. That spreads the popular rows,
/// which tend to be neighbours.
struct Sharding {
  int64_t rows_of(int rank) const { return rows / ranks + (rank < rows % ranks); }

  int64_t rows;
  int ranks;
};

/// The distinct rows that each rank names, made known to their owners.
class Route {
 public:
  /// Collective. `ids` gives this rank's, which are checked.
  Route(ProcessGroup group, std::string_view op, Sharding sharding, const std::string& terms,
        const std::function<Tensor()>& ids);

  /// The ids, grouped. The groups are in the order of their owners.
  const Groups& distinct() const { return *distinct_; }
  /// Which of the groups has an id; -1 if none.
  int64_t find(int64_t id) const;
  /// The rows of this rank's share that were named, rank after rank.
  const DenseTensor& named() const { return named_; }

  /// Collective. From a row for each of `named` to one for each group, and back.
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
