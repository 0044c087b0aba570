#pragma once

/// \file
/// Embedding tables whose rows are spread over several ranks.

#include <functional>
#include <string>
#include <vector>

#include "lacuna/train/distributed/process_group.h"
#include "lacuna/train/nn/layers.h"

namespace lacuna::distributed {

/// The base of the tables whose rows are spread over the ranks of a group. Row i is on rank i
/// modulo the group's size. A lookup is collective, and so is the backward pass through it: every
/// rank's loss must depend on the lookup, even if that rank had no ids.
///
/// `weight` gets the sparse gradient of the mean of the ranks' losses, so an ordinary optimizer can
/// update it.
class ShardedTable : public nn::Layer {
 public:
  /// Returns the group over which the rows are spread.
  const ProcessGroup& group() const { return group_; }
  /// Returns the number of rows of the whole table.
  int64_t rows() const { return rows_; }

  /// Views the rows of a whole table that belong to this rank. To set the table, call
  /// `weight.copy_(share_of(whole))`.
  Tensor share_of(const Tensor& whole) const;
  /// Returns the whole table on every rank, outside the graph. Every rank must call it.
  Tensor gather() const;

  /// This rank's rows of the table.
  Tensor weight;

 protected:
  /// Makes this rank's rows from standard normal numbers, which differ between ranks even if their
  /// seeds are equal. Every rank must call it.
  ShardedTable(const char* name, ProcessGroup group, int64_t rows, int64_t width,
               int64_t padding_idx);

  /// The rows of a table that one lookup needs, as a small table of their own.
  struct Excerpt {
    /// The distinct rows.
    Tensor table;
    /// The ids, renumbered to match.
    Tensor ids;
    /// The same for the padding; -1 if no id is that.
    int64_t padding_idx;
  };

  /// Fetches the rows of some ids from their owners, and returns what `use` computes from them.
  Tensor look_up(const Tensor& ids, int64_t padding_idx,
                 const std::function<Tensor(const Excerpt&)>& use) const;

 private:
  friend class ShardedEmbeddingBagCollection;

  struct Use {
    const ShardedTable* table;
    int64_t padding_idx;
  };

  // The same for several tables of one group. `ids` gives those of each, and may throw.
  static Tensor look_up(const char* op, const std::vector<Use>& uses,
                        const std::function<std::vector<Tensor>()>& ids,
                        const std::function<Tensor(const std::vector<Excerpt>&)>& use);
  void check_lookup(const char* op, const Tensor& ids) const;

  const char* name_;
  ProcessGroup group_;
  int64_t rows_;
  std::string terms_;  // identifies the table in the ranks' agreement checks
};

/// An nn::Embedding whose rows are spread over the ranks of a group.
struct ShardedEmbedding : ShardedTable {
  /// Makes a table of shape [rows, width] in all. Every rank must call it.
  ShardedEmbedding(ProcessGroup group, int64_t rows, int64_t width,
                   const nn::EmbeddingOptions& chosen = {});
  /// Looks up the row of each id. Every rank must call it.
  Tensor forward(const Tensor& ids) const override;

  /// The options that the table was made with.
  nn::EmbeddingOptions options;
};

/// An nn::EmbeddingBag whose rows are spread over the ranks of a group.
struct ShardedEmbeddingBag : ShardedTable {
  /// Makes a table of shape [rows, width] in all. Every rank must call it.
  ShardedEmbeddingBag(ProcessGroup group, int64_t rows, int64_t width,
                      EmbeddingBagOptions chosen = {});
  /// Reduces the bags that are the rows of a matrix of ids. Every rank must call it.
  Tensor forward(const Tensor& ids) const override { return forward(ids, {}); }
  /// Reduces the bags that start at `offsets`, as embedding_bag() does. Every rank must call it.
  Tensor forward(const Tensor& ids, const Tensor& offsets,
                 const Tensor& per_sample_weights = {}) const;
  /// Calls forward().
  Tensor operator()(const Tensor& ids, const Tensor& offsets = {},
                    const Tensor& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  /// The options that each lookup uses.
  EmbeddingBagOptions options;
};

}  // namespace lacuna::distributed
