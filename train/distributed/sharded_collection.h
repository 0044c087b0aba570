#pragma once

/// \file
/// Many sharded embedding tables behind one call.

#include <cstddef>
#include <memory>
#include <vector>

#include "lacuna/train/distributed/sharded_embedding.h"
#include "lacuna/train/nn/embedding_bag_collection.h"

namespace lacuna::distributed {

/// An nn::EmbeddingBagCollection whose tables are each spread over the ranks of a group. A lookup
/// takes as many rounds of communication as one in a single table.
class ShardedEmbeddingBagCollection : public nn::Module {
 public:
  /// Makes tables of these shapes in all. Every rank must call it.
  ShardedEmbeddingBagCollection(const ProcessGroup& group,
                                const std::vector<nn::TableShape>& shapes,
                                const nn::EmbeddingBagCollectionOptions& options = {});

  /// Looks up all features, as nn::EmbeddingBagCollection::forward() does. Every rank must call it.
  Tensor forward(const std::vector<Tensor>& ids, const std::vector<Tensor>& offsets = {},
                 const std::vector<Tensor>& per_sample_weights = {}) const;
  /// Calls forward().
  Tensor operator()(const std::vector<Tensor>& ids, const std::vector<Tensor>& offsets = {},
                    const std::vector<Tensor>& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  /// Returns the number of tables.
  size_t size() const { return tables_.size(); }
  /// Returns a table.
  ShardedEmbeddingBag& table(size_t i) const;

 private:
  std::vector<std::shared_ptr<ShardedEmbeddingBag>> tables_;
  std::vector<size_t> feature_tables_;
};

}  // namespace lacuna::distributed
