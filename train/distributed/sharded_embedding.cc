#include "lacuna/train/distributed/sharded_embedding.h"

#include <bit>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/distributed/internal/fetch.h"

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

void ShardedTable::check_lookup(const char* op, const Tensor& ids) const {
  check_same_device(op, weight.device(), dense_of(op, ids).device());
  if (const int64_t own = Sharding{rows_, group_.size()}.rows_of(group_.rank());
      weight.size(0) != own)
    fail(op, "this rank's share must keep its ", own, " rows");
  if (!dense_of(op, weight).share())
    fail(op,
         "its weight has been replaced by a tensor that is no share of it; write to the weight "
         "with copy_ or set_data");
}

Tensor ShardedTable::look_up(const char* op, const std::vector<Use>& uses,
                             const std::function<std::vector<Tensor>()>& ids,
                             const std::function<Tensor(const std::vector<Excerpt>&)>& use) {
  const ProcessGroup& group = uses[0].table->group_;
  std::string terms;
  std::vector<Tensor> shares;
  for (const auto& [table, padding_idx] : uses) {
    terms += (terms.empty() ? "" : "; ") + table->terms_ + ", " + describe(op, table->weight, 1) +
             (internal::is_recorded(table->weight) ? ", learning" : ", not learning");
    shares.push_back(table->weight);
  }
  std::vector<Tensor> given;
  const auto route = std::make_shared<const Route>(group, op, terms, [&] {
    given = ids();
    std::vector<Route::Request> requests;
    for (size_t i = 0; i < uses.size(); ++i) {
      uses[i].table->check_lookup(op, given[i]);
      requests.push_back({{uses[i].table->rows_, group.size()}, given[i]});
    }
    return requests;
  });
  const std::vector<Tensor> tables = fetch(op, route, shares);
  Tensor result;
  communicator_of(group).agree(op, [&] {
    std::vector<Excerpt> excerpts;
    for (size_t i = 0; i < uses.size(); ++i) {
      const Route::Leg& leg = route->legs()[i];
      const Tensor places =
          internal::spread(leg.distinct, arange(tables[i].size(0), given[i].options()));
      excerpts.push_back({tables[i], places.view(given[i].sizes()), leg.find(uses[i].padding_idx)});
    }
    result = use(excerpts);
    return Intent();
  });
  return result;
}

Tensor ShardedTable::look_up(const Tensor& ids, int64_t padding_idx,
                             const std::function<Tensor(const Excerpt&)>& use) const {
  return look_up(
      name_, {{this, padding_idx}}, [&] { return std::vector{ids}; },
      [&](const std::vector<Excerpt>& excerpts) { return use(excerpts[0]); });
}

ShardedEmbedding::ShardedEmbedding(ProcessGroup group, int64_t rows, int64_t width,
                                   const nn::EmbeddingOptions& chosen)
    : ShardedTable("ShardedEmbedding", std::move(group), rows, width, chosen.padding_idx),
      options(chosen) {}

Tensor ShardedEmbedding::forward(const Tensor& ids) const {
  return look_up(ids, options.padding_idx, [](const Excerpt& part) {
    return embedding(part.table, part.ids, part.padding_idx);
  });
}

ShardedEmbeddingBag::ShardedEmbeddingBag(ProcessGroup group, int64_t rows, int64_t width,
                                         EmbeddingBagOptions chosen)
    : ShardedTable("ShardedEmbeddingBag", std::move(group), rows, width, chosen.padding_idx),
      options(std::move(chosen)) {}

Tensor ShardedEmbeddingBag::forward(const Tensor& ids, const Tensor& offsets,
                                    const Tensor& per_sample_weights) const {
  return look_up(ids, options.padding_idx, [&](const Excerpt& part) {
    EmbeddingBagOptions chosen = options;
    chosen.padding_idx = part.padding_idx;
    if (per_sample_weights.defined()) chosen.per_sample_weights = per_sample_weights;
    return embedding_bag(part.table, part.ids, offsets, chosen);
  });
}

}  // namespace lacuna::distributed
