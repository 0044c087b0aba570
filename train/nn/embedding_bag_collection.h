#pragma once

/// \file
/// Many embedding tables behind one call.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "lacuna/train/nn/layers.h"

namespace lacuna::nn {

/// The size of one table of a collection.
struct TableShape {
  /// The number of rows, which is the number of ids.
  int64_t rows;
  /// The length of each row.
  int64_t width;
};

/// The options of EmbeddingBagCollection.
struct EmbeddingBagCollectionOptions {
  /// How the rows of a bag are combined.
  Reduce mode = Reduce::kSum;
  /// The table of each feature. Several features may name one table. If this is empty, feature i
  /// uses table i.
  std::vector<size_t> feature_tables = {};
  /// Whether offsets end with the number of ids, as those of CSR do.
  bool include_last_offset = false;
};

/// A set of EmbeddingBag tables, which looks up all features of a batch at once and puts the
/// results side by side. The tables are registered under the names "0", "1", and so on.
class EmbeddingBagCollection : public Module {
 public:
  /// Makes tables of standard normal numbers.
  explicit EmbeddingBagCollection(const std::vector<TableShape>& shapes,
                                  const EmbeddingBagCollectionOptions& options = {});

  /// Returns a matrix with a row for each sample, and as many columns as the features' tables have
  /// together.
  ///
  /// Each list has an element for each feature. A feature's ids have shape [batch, ids in a bag],
  /// or [batch] for one id in each bag. If its offsets are defined, its ids are a vector of bags of
  /// any length, as in embedding_bag(). Its weights, if defined, have the shape of its ids.
  /// `offsets` and `per_sample_weights` may be empty.
  Tensor forward(const std::vector<Tensor>& ids, const std::vector<Tensor>& offsets = {},
                 const std::vector<Tensor>& per_sample_weights = {}) const;
  /// Calls forward().
  Tensor operator()(const std::vector<Tensor>& ids, const std::vector<Tensor>& offsets = {},
                    const std::vector<Tensor>& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  /// Returns the number of tables.
  size_t size() const { return tables_.size(); }
  /// Returns a table, whose weight and options may be changed.
  EmbeddingBag& table(size_t i) const;

 private:
  std::vector<std::shared_ptr<EmbeddingBag>> tables_;
  std::vector<size_t> feature_tables_;
};

}  // namespace lacuna::nn
