#include "lacuna/train/distributed/sharded_collection.h"

#include <map>
#include <string>

#include "lacuna/autograd/ops/join.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/nn/internal/features.h"

namespace lacuna::distributed {
namespace {

constexpr const char* kShardedCollection = "ShardedEmbeddingBagCollection";

}  // namespace

ShardedEmbeddingBagCollection::ShardedEmbeddingBagCollection(
    const ProcessGroup& group, const std::vector<nn::TableShape>& shapes,
    const nn::EmbeddingBagCollectionOptions& options) {
  communicator_of(group).agree(kShardedCollection, [&] {
    feature_tables_ = nn::feature_tables_of(kShardedCollection, shapes.size(), options);
    return Intent{std::to_string(shapes.size()) + " tables"};
  });
  const EmbeddingBagOptions each = {.mode = options.mode,
                                    .include_last_offset = options.include_last_offset};
  for (const auto& [rows, width] : shapes) {
    tables_.push_back(
        register_module(std::to_string(tables_.size()),
                        std::make_shared<ShardedEmbeddingBag>(group, rows, width, each)));
  }
}

// The ids of all features of a table travel as one list, so a row that they share is sent once.
Tensor ShardedEmbeddingBagCollection::forward(const std::vector<Tensor>& ids,
                                              const std::vector<Tensor>& offsets,
                                              const std::vector<Tensor>& per_sample_weights) const {
  std::map<size_t, size_t> use_of_table;
  std::vector<ShardedTable::Use> uses;
  for (const size_t number : feature_tables_) {
    if (use_of_table.try_emplace(number, uses.size()).second)
      uses.push_back({&table(number), table(number).options.padding_idx});
  }
  const auto use_of = [&](size_t feature) { return use_of_table.at(feature_tables_[feature]); };

  const auto joined_ids = [&] {
    nn::FeatureBatch{ids, offsets, per_sample_weights}.check(kShardedCollection,
                                                             feature_tables_.size());
    std::vector<std::vector<Tensor>> parts(uses.size());
    for (size_t i = 0; i < ids.size(); ++i) parts[use_of(i)].push_back(ids[i].flatten());
    std::vector<Tensor> joined;
    joined.reserve(parts.size());
    for (const std::vector<Tensor>& each : parts) joined.push_back(cat(each));
    return joined;
  };
  const auto reduce = [&](const std::vector<ShardedTable::Excerpt>& excerpts) {
    std::vector<Tensor> places(ids.size());
    std::vector<int64_t> taken(uses.size());
    std::vector<internal::BagLookup> lookups;
    for (size_t i = 0; i < ids.size(); ++i) {
      const ShardedTable::Excerpt& excerpt = excerpts[use_of(i)];
      places[i] = excerpt.ids.narrow(0, taken[use_of(i)], ids[i].numel()).view(ids[i].sizes());
      taken[use_of(i)] += ids[i].numel();
      EmbeddingBagOptions options = table(feature_tables_[i]).options;
      options.padding_idx = excerpt.padding_idx;
      lookups.push_back(
          nn::FeatureBatch{places, offsets, per_sample_weights}.lookup(i, excerpt.table, options));
    }
    return internal::reduce_bags_side_by_side(kShardedCollection, lookups);
  };
  return ShardedTable::look_up(kShardedCollection, uses, joined_ids, reduce);
}

ShardedEmbeddingBag& ShardedEmbeddingBagCollection::table(size_t i) const {
  nn::check_table_number(kShardedCollection, i, tables_.size());
  return *tables_[i];
}

}  // namespace lacuna::distributed
