#include "lacuna/train/nn/internal/features.h"

#include <numeric>
#include <utility>

namespace lacuna::nn {

std::vector<size_t> feature_tables_of(std::string_view op, size_t tables,
                                      const EmbeddingBagCollectionOptions& options) {
  if (tables == 0) fail(op, "there must be at least one table");
  std::vector<size_t> chosen = options.feature_tables;
  for (const size_t number : chosen) check_table_number(op, number, tables);
  if (chosen.empty()) {
    chosen.resize(tables);
    std::ranges::iota(chosen, 0);
  }
  return chosen;
}

void check_table_number(std::string_view op, size_t number, size_t tables) {
  if (number >= tables) fail(op, "there is no table ", number, " among ", tables);
}

void FeatureBatch::check(std::string_view op, size_t features) const {
  const auto check_count = [&](std::string_view what, size_t count) {
    if (count != features)
      fail(op, "there are ", features, " features, but ", count, " tensors of ", what);
  };
  check_count("ids", ids.size());
  if (!offsets.empty()) check_count("offsets", offsets.size());
  if (!weights.empty()) check_count("weights", weights.size());
  for (size_t i = 0; i < features; ++i) {
    if (!ids[i].defined()) fail(op, "the ids of feature ", i, " are undefined");
  }
}

internal::BagLookup FeatureBatch::lookup(size_t feature, const Tensor& table,
                                         EmbeddingBagOptions options) const {
  internal::BagLookup bags = {table, ids[feature], offsets.empty() ? Tensor() : offsets[feature],
                              std::move(options)};
  Tensor& factors = bags.options.per_sample_weights;
  if (!weights.empty() && weights[feature].defined()) factors = weights[feature];
  if (bags.ids.dim() == 1 && !bags.offsets.defined()) {
    bags.ids = bags.ids.unsqueeze(1);
    if (factors.defined()) factors = factors.unsqueeze(-1);
  }
  return bags;
}

}  // namespace lacuna::nn
