#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lacuna/tensor/runtime/internal/ref.h"

namespace lacuna {

/// Marks memory as one rank's shard of a table. The mark is on the storage, so it reaches all code
/// that would otherwise mistake those rows for a replica of the whole table.
class Share : public RefCounted {
 public:
  Share(int64_t whole, int64_t own, int this_rank, int all_ranks)
      : table_rows(whole), rows(own), rank(this_rank), ranks(all_ranks) {}

  /// Collective. Returns every rank's number, in the order of the ranks.
  virtual std::vector<double> all_gather(std::string_view op, double own) const = 0;

  const int64_t table_rows;
  const int64_t rows;
  const int rank;
  const int ranks;
};

}  // namespace lacuna
