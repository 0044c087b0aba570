#include "lacuna/train/nn/embedding_bag_collection.h"

#include <string>

#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/nn/internal/features.h"

namespace lacuna::nn {
namespace {

constexpr const char* kCollection = "EmbeddingBagCollection";

}  // namespace

EmbeddingBagCollection::EmbeddingBagCollection(const std::vector<TableShape>& shapes,
                                               const EmbeddingBagCollectionOptions& options)
    : feature_tables_(feature_tables_of(kCollection, shapes.size(), options)) {
  const EmbeddingBagOptions each = {.mode = options.mode,
                                    .include_last_offset = options.include_last_offset};
  for (const auto& [rows, width] : shapes) {
    tables_.push_back(register_module(std::to_string(tables_.size()),
                                      std::make_shared<EmbeddingBag>(rows, width, each)));
  }
}

Tensor EmbeddingBagCollection::forward(const std::vector<Tensor>& ids,
                                       const std::vector<Tensor>& offsets,
                                       const std::vector<Tensor>& per_sample_weights) const {
  const Traced traced(kCollection);
  const FeatureBatch batch = {ids, offsets, per_sample_weights};
  batch.check(kCollection, feature_tables_.size());
  std::vector<internal::BagLookup> lookups;
  lookups.reserve(ids.size());
  for (const size_t number : feature_tables_)
    lookups.push_back(batch.lookup(lookups.size(), table(number).weight, table(number).options));
  return internal::reduce_bags_side_by_side(kCollection, lookups);
}

EmbeddingBag& EmbeddingBagCollection::table(size_t i) const {
  check_table_number(kCollection, i, tables_.size());
  return *tables_[i];
}

}  // namespace lacuna::nn
