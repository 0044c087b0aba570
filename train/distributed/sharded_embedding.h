#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/nn/layers.h"

namespace lacuna::distributed {

/// A table whose rows are spread over the ranks of a group. Looking rows up is collective, and so
/// is the backward pass through a lookup: every rank's loss must depend on it, even if that rank
/// had no ids.
///
/// `weight` gets the sparse gradient of the mean of the ranks' losses, for an ordinary optimizer.
class ShardedTable : public nn::Layer {
 public:
  const ProcessGroup& group() const { return group_; }
  int64_t rows() const { return rows_; }

  /// This rank's rows of a whole table, as a view: `weight.copy_(share_of(whole))` sets them.
  Tensor share_of(const Tensor& whole) const;
  /// Collective. The whole table on every rank, outside the graph.
  Tensor gather() const;

  Tensor weight;  // this rank's rows

 protected:
  /// Collective. Rows start as normal numbers, which differ between ranks even if their seeds do
  /// not.
  ShardedTable(const char* name, ProcessGroup group, int64_t rows, int64_t width,
               int64_t padding_idx);

  /// `use` gets a small table of the distinct rows, and the ids and the padding_idx as they are in
  /// that.
  Tensor look_up(const Tensor& ids, int64_t padding_idx,
                 const std::function<Tensor(const Tensor& table, const Tensor& ids,
                                            int64_t padding_idx)>& use) const;

 private:
  const char* name_;
  ProcessGroup group_;
  int64_t rows_;
  std::string terms_;  // which tell it from the group's other tables
};

/// As nn::Embedding.
struct ShardedEmbedding : ShardedTable {
  ShardedEmbedding(ProcessGroup group, int64_t rows, int64_t width,
                   const nn::EmbeddingOptions& chosen = {});
  Tensor forward(const Tensor& ids) const override;

  nn::EmbeddingOptions options;
};

/// As nn::EmbeddingBag.
struct ShardedEmbeddingBag : ShardedTable {
  ShardedEmbeddingBag(ProcessGroup group, int64_t rows, int64_t width,
                      EmbeddingBagOptions chosen = {});
  Tensor forward(const Tensor& ids) const override { return forward(ids, {}); }
  Tensor forward(const Tensor& ids, const Tensor& offsets,
                 const Tensor& per_sample_weights = {}) const;
  Tensor operator()(const Tensor& ids, const Tensor& offsets = {},
                    const Tensor& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  EmbeddingBagOptions options;
};

}  // namespace lacuna::distributed
