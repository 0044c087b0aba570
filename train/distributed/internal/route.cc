#include "lacuna/train/distributed/internal/route.h"

#include <string>
#include <string_view>
#include <utility>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::distributed {

Route::Route(ProcessGroup group, std::string_view op, Sharding sharding, const std::string& terms,
             const std::function<Tensor()>& ids)
    : group_(std::move(group)), longest_share_(larger(sharding.rows_of(0), 1)) {
  const int64_t key_bound = longest_share_ * sharding.ranks;
  const auto bounds = communicator_of(group_).agree(op, [&] {
    const DenseTensor checked =
        dense::checked_indices(op, "the ids", dense_of(op, ids()), sharding.rows);
    const auto [places, owners] = dense::unravel(checked, sharding.ranks, key_bound);
    distinct_ = std::make_unique<Groups>(dense::ravel(owners, places, longest_share_, key_bound),
                                         key_bound);
    const DenseTensor& keys = distinct().keys();
    const DenseTensor starts = dense::count_below(
        keys, dense::arange(sharding.ranks + 1, 0, longest_share_, kLong, keys.device()));
    const DenseTensor on_host = dense::cast(dense::to_device(starts, kCPU), kLong);
    return Intent{terms, {on_host.data<int64_t>(), on_host.data<int64_t>() + on_host.numel()}};
  });
  by_owner_ = bounds[group_.rank()];
  by_asker_ = {0};
  for (const Bounds& each : bounds)
    by_asker_.push_back(by_asker_.back() + each[group_.rank() + 1] - each[group_.rank()]);
  named_ = to_owners(dense::unravel(distinct().keys(), longest_share_, key_bound).second);
}

int64_t Route::find(int64_t id) const {
  if (id < 0) return -1;
  const DenseTensor& keys = distinct().keys();
  const int64_t key = id % group_.size() * longest_share_ + id / group_.size();
  return dense::item(dense::find(keys, dense::full(1, key, kLong, keys.device()))).to<int64_t>();
}

DenseTensor Route::from_owners(const DenseTensor& rows) const {
  return exchange_rows(communicator_of(group_), rows, by_asker_, by_owner_);
}

DenseTensor Route::to_owners(const DenseTensor& rows) const {
  return exchange_rows(communicator_of(group_), rows, by_owner_, by_asker_);
}

}  // namespace lacuna::distributed
