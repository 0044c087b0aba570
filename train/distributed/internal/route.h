#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

/// The communication plan of one lookup in some tables: the distinct rows that each rank needs,
/// already sent to the ranks that own them. All tables travel in the same rounds.
class Route {
 public:
  struct Request {
    Sharding sharding;
    Tensor ids;
  };

  /// The part of a route that belongs to one table.
  struct Leg {
    /// Which of the groups has an id; -1 if none.
    int64_t find(int64_t id) const;

    int ranks;
    int64_t longest_share;
    /// The ids, grouped. The groups are in the order of their owners.
    Groups distinct;
    /// The rows of this rank's shard that were requested, in order of the requesting rank.
    DenseTensor named = {};
    Bounds by_owner = {};
    Bounds by_asker = {0};
  };

  /// Collective. `requests` gives this rank's, one for each table, whose ids are checked.
  Route(ProcessGroup group, std::string_view op, const std::string& terms,
        const std::function<std::vector<Request>()>& requests);

  const std::vector<Leg>& legs() const { return legs_; }

  /// Collective. For each leg, from_owners takes a row for each element of `named`, and returns one
  /// for each group of `distinct`. to_owners goes the other way, and skips undefined tensors.
  std::vector<DenseTensor> from_owners(std::vector<DenseTensor> rows) const {
    return trade(std::move(rows), &Leg::by_asker, &Leg::by_owner);
  }
  std::vector<DenseTensor> to_owners(std::vector<DenseTensor> rows) const {
    return trade(std::move(rows), &Leg::by_owner, &Leg::by_asker);
  }

  const ProcessGroup& group() const { return group_; }

 private:
  std::vector<DenseTensor> trade(std::vector<DenseTensor> rows, Bounds Leg::* outgoing,
                                 Bounds Leg::* incoming) const;

  ProcessGroup group_;
  std::vector<Leg> legs_;
};

}  // namespace lacuna::distributed
