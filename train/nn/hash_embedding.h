#pragma once

/// \file
/// An embedding table that needs no vocabulary.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lacuna/train/nn/module.h"

namespace lacuna::nn {

/// The options of HashEmbedding.
struct HashEmbeddingOptions {
  /// The most ids that have a row at one time; 0 for no limit. When the table is full, a new id
  /// takes the row of the one that training has used least recently.
  int64_t max_rows = 0;
  /// How often training must see an id before it gets a row.
  int64_t min_count = 1;
  /// The standard deviation of the normal numbers with which a row starts.
  double init_std = 1;
  /// The seed of those numbers. By default it is drawn from the default generator.
  std::optional<uint64_t> seed = {};
};

/// A lookup table in which any 64-bit integer is an id, and no two ids share a row.
///
/// In training mode, an id gets a row when it is first seen. That row depends only on the seed and
/// the id. An id without a row reads as zeros and gets no gradient. In evaluation mode the table
/// does not change, and several threads may use it at once.
///
/// The ids are looked up on the host, so on CUDA each call waits for them.
class HashEmbedding : public Layer {
 public:
  /// Makes an empty table of rows of this width.
  explicit HashEmbedding(int64_t width, const HashEmbeddingOptions& options = {});

  /// Looks up the row of each id. The result has the shape of `ids` followed by the width.
  Tensor forward(const Tensor& ids) const override;

  /// Returns the number of ids that have a row.
  int64_t size() const;
  /// Returns those ids on the CPU, in the order of their rows.
  Tensor ids() const;

  /// The rows of those ids, followed by spare ones. It grows in place, so an optimizer that was
  /// made for it goes on training it.
  const Tensor weight;

 private:
  struct State;

  void write_own_state(const std::string& prefix, StateDict& state) const override;
  void read_own_state(const std::string& prefix, StateLoad& load) override;

  std::shared_ptr<State> state_;
};

}  // namespace lacuna::nn
