#include "lacuna/train/distributed/sharded_embedding.h"

#include <bit>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/distributed/internal/route.h"

namespace lacuna::distributed {
namespace {

class GroupShare final : public Share {
 public:
  GroupShare(ProcessGroup group, Sharding sharding)
      : Share(sharding.rows, sharding.rows_of(group.rank()), group.rank(), group.size()),
        group_(std::move(group)) {}

  std::vector<double> all_gather(std::string_view op, double own) const override {
    std::vector<double> all;
    for (const auto& said : communicator_of(group_).agree(op, [&] {
           return Intent{to_text("a table of ", table_rows, " rows"),
                         {std::bit_cast<int64_t>(own)}};
         }))
      all.push_back(std::bit_cast<double>(said[0]));
    return all;
  }

 private:
  ProcessGroup group_;
};

// The distinct rows of a route, from their owners.
Tensor fetch(const char* op, const std::shared_ptr<const Route>& route, const Tensor& weight) {
  Communicator& communicator = communicator_of(route->group());
  const auto derivative = [op, route, lookup = ++communicator.serial,
                           rows = weight.size(0)](internal::Grad g) {
    communicator_of(route->group()).agree(std::string("the backward pass of ") + op, [&] {
      if (GradMode::is_enabled()) fail(op, "its backward cannot be differentiated");
      return Intent{"lookup " + std::to_string(lookup)};
    });
    const DenseTensor received = route->to_owners(dense_of(op, g));
    const Groups groups(route->named(), rows);
    const bool is_summed_already = route->group().size() == 1;
    const DenseTensor sums =
        is_summed_already ? received : sparse::fold_groups(Fold::kSum, groups, received);
    if (!is_summed_already)
      dense::map_into<fn::Div>(op, sums, sums, dense::number(route->group().size()));
    return Tensor(SparseTensor(row_sparsity(groups.keys(), rows), sums));
  };
  return internal::record(
      op, route->from_owners(dense::take_rows(dense_of(op, weight), route->named())),
      internal::wrt(weight, derivative));
}

}  // namespace

ShardedTable::ShardedTable(const char* name, ProcessGroup group, int64_t rows, int64_t width,
                           int64_t padding_idx)
    : name_(name),
      group_(std::move(group)),
      rows_(rows),
      terms_("table " + std::to_string(++communicator_of(group_).serial) + " of " +
             std::to_string(rows) + " rows") {
  communicator_of(group_).agree(name, [&] {
    checked_numel(name, {rows, width});
    if (padding_idx < -1 || padding_idx >= rows)
      fail(name, "padding_idx must be -1 or one of the ", rows, " rows, not ", padding_idx);
    const Generator own(randint(INT64_MAX, {}, kCPU).item<uint64_t>() + group_.rank());
    const Sharding sharding = {rows, group_.size()};
    const Tensor share = randn({sharding.rows_of(group_.rank()), width}, own);
    if (padding_idx >= 0 && padding_idx % group_.size() == group_.rank())
      share[padding_idx / group_.size()] = 0;
    share.storage()->mark_share(Ref<GroupShare>::make(group_, sharding));
    weight = register_parameter("weight", share);
    follow_fields(&ShardedTable::weight);
    return Intent{terms_ + ", " + describe(name, weight, 1) + ", padding_idx " +
                  std::to_string(padding_idx)};
  });
}

Tensor ShardedTable::share_of(const Tensor& whole) const {
  if (dense_of(name_, whole).dim() == 0 || whole.size(0) != rows())
    fail(name_, "the table has ", rows(), " rows, but the shape is ", whole.sizes());
  return whole.slice(0, group_.rank(), std::nullopt, group_.size());
}

Tensor ShardedTable::gather() const {
  const std::vector<Tensor> shares = group_.all_gather(weight);
  Tensor whole = weight.new_empty({rows(), weight.size(1)});
  for (int rank = 0; rank < group_.size(); ++rank)
    whole.slice(0, rank, std::nullopt, group_.size()) = shares[rank];
  return whole;
}

Tensor ShardedTable::look_up(
    const Tensor& ids, int64_t padding_idx,
    const std::function<Tensor(const Tensor&, const Tensor&, int64_t)>& use) const {
  const std::string terms = terms_ + ", " + describe(name_, weight, 1) +
                            (internal::is_recorded(weight) ? ", learning" : ", not learning");
  const Sharding sharding = {rows_, group_.size()};
  const auto route = std::make_shared<const Route>(group_, name_, sharding, terms, [&] {
    check_same_device(name_, weight.device(), dense_of(name_, ids).device());
    if (weight.size(0) != sharding.rows_of(group_.rank()))
      fail(name_, "this rank's share must keep its ", sharding.rows_of(group_.rank()), " rows");
    if (!dense_of(name_, weight).share())
      fail(name_,
           "its weight has been replaced by a tensor that is no share of it; write to the weight "
           "with copy_ or set_data");
    return ids;
  });
  const Tensor table = fetch(name_, route, weight);
  Tensor result;
  communicator_of(group_).agree(name_, [&] {
    const Tensor places = internal::spread(route->distinct(), arange(table.size(0), ids.options()));
    result = use(table, places.view(ids.sizes()), route->find(padding_idx));
    return Intent();
  });
  return result;
}

ShardedEmbedding::ShardedEmbedding(ProcessGroup group, int64_t rows, int64_t width,
                                   const nn::EmbeddingOptions& chosen)
    : ShardedTable("ShardedEmbedding", std::move(group), rows, width, chosen.padding_idx),
      options(chosen) {}

Tensor ShardedEmbedding::forward(const Tensor& ids) const {
  return look_up(ids, options.padding_idx, embedding);
}

ShardedEmbeddingBag::ShardedEmbeddingBag(ProcessGroup group, int64_t rows, int64_t width,
                                         EmbeddingBagOptions chosen)
    : ShardedTable("ShardedEmbeddingBag", std::move(group), rows, width, chosen.padding_idx),
      options(std::move(chosen)) {}

Tensor ShardedEmbeddingBag::forward(const Tensor& ids, const Tensor& offsets,
                                    const Tensor& per_sample_weights) const {
  return look_up(ids, options.padding_idx,
                 [&](const Tensor& table, const Tensor& places, int64_t padding_idx) {
                   EmbeddingBagOptions chosen = options;
                   chosen.padding_idx = padding_idx;
                   if (per_sample_weights.defined()) chosen.per_sample_weights = per_sample_weights;
                   return embedding_bag(table, places, offsets, chosen);
                 });
}

}  // namespace lacuna::distributed
