#include "lacuna/train/distributed/internal/route.h"

#include <string>
#include <string_view>
#include <utility>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::distributed {

Route::Route(ProcessGroup group, std::string_view op, const std::string& terms,
             const std::function<std::vector<Request>()>& requests)
    : group_(std::move(group)) {
  const int ranks = group_.size();
  // Each rank announces, for each table in turn, where its rows of each owner start.
  const auto said = communicator_of(group_).agree(op, [&] {
    std::vector<DenseTensor> starts;
    for (const auto& [sharding, ids] : requests()) {
      const int64_t longest_share = larger(sharding.rows_of(0), 1);
      const int64_t key_bound = longest_share * ranks;
      const DenseTensor checked =
          dense::checked_indices(op, "the ids", dense_of(op, ids), sharding.rows);
      const auto [places, owners] = dense::unravel(checked, ranks, key_bound);
      legs_.push_back({ranks, longest_share,
                       Groups(dense::ravel(owners, places, longest_share, key_bound), key_bound)});
      const DenseTensor& keys = legs_.back().distinct.keys();
      starts.push_back(dense::to_device(
          dense::count_below(keys,
                             dense::arange(ranks + 1, 0, longest_share, kLong, keys.device())),
          kCPU));
    }
    const DenseTensor all = dense::cast(dense::cat(op, starts, 0), kLong);
    return Intent{terms, {all.data<int64_t>(), all.data<int64_t>() + all.numel()}};
  });
  std::vector<DenseTensor> wanted;
  for (Leg& leg : legs_) {
    const int64_t first = std::ssize(wanted) * (ranks + 1);
    const auto own = said[group_.rank()].begin() + first;
    leg.by_owner.assign(own, own + ranks + 1);
    for (const Bounds& each : said) {
      const int64_t at = first + group_.rank();
      leg.by_asker.push_back(leg.by_asker.back() + each[at + 1] - each[at]);
    }
    wanted.push_back(
        dense::unravel(leg.distinct.keys(), leg.longest_share, leg.longest_share * ranks).second);
  }
  for (size_t i = 0; DenseTensor& named : to_owners(std::move(wanted)))
    legs_[i++].named = std::move(named);
}

int64_t Route::Leg::find(int64_t id) const {
  if (id < 0) return -1;
  const DenseTensor& keys = distinct.keys();
  const int64_t key = id % ranks * longest_share + id / ranks;
  return dense::item(dense::find(keys, dense::full(1, key, kLong, keys.device()))).to<int64_t>();
}

std::vector<DenseTensor> Route::trade(std::vector<DenseTensor> rows, Bounds Leg::* outgoing,
                                      Bounds Leg::* incoming) const {
  std::vector<RowTrade> trades;
  for (size_t i = 0; i < legs_.size(); ++i) {
    if (rows[i].defined())
      trades.push_back({rows[i], &(legs_[i].*outgoing), &(legs_[i].*incoming)});
  }
  const std::vector<DenseTensor> received = exchange_rows(communicator_of(group_), trades);
  for (size_t next = 0; DenseTensor& each : rows) {
    if (each.defined()) each = received[next++];
  }
  return rows;
}

}  // namespace lacuna::distributed
