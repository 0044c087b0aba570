#pragma once

// What the local and the sharded collection of tables share.

#include <cstddef>
#include <string_view>
#include <vector>

#include "lacuna/autograd/internal/bags.h"
#include "lacuna/train/nn/embedding_bag_collection.h"

namespace lacuna::nn {

/// Returns the table of each feature, checked.
std::vector<size_t> feature_tables_of(std::string_view op, size_t tables,
                                      const EmbeddingBagCollectionOptions& options);

void check_table_number(std::string_view op, size_t number, size_t tables);

/// The arguments of a collection's forward().
struct FeatureBatch {
  void check(std::string_view op, size_t features) const;

  /// Returns the lookup of one feature in its table.
  internal::BagLookup lookup(size_t feature, const Tensor& table,
                             EmbeddingBagOptions options) const;

  const std::vector<Tensor>& ids;
  const std::vector<Tensor>& offsets;
  const std::vector<Tensor>& weights;
};

}  // namespace lacuna::nn
