#pragma once

// Lookups in a dense table of shape [rows, width]. The table's gradient is sparse: a COO tensor of
// only the rows that were used, so a step costs the batch and not the table.

#include <cstdint>

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The row of each id, for ids of any shape. Row `padding_idx`, unless that is -1, gets no
/// gradient.
Tensor embedding(const Tensor& weight, const Tensor& ids, int64_t padding_idx = -1);

struct EmbeddingBagOptions {
  Reduce mode = Reduce::kMean;
  /// One factor for each id.
  Tensor per_sample_weights = {};
  /// Whether the offsets end with the number of ids, as those of CSR do.
  bool include_last_offset = false;
  /// An id that is left out of its bag, and of a mean's count; -1 for none.
  int64_t padding_idx = -1;
};

/// Reduces the rows of each bag of ids; an empty bag gives 0, and the first of a tie gets the
/// gradient. Bag i starts at ids[offsets[i]]. For a matrix of ids, whose rows are the bags, the
/// offsets are undefined.
Tensor embedding_bag(const Tensor& weight, const Tensor& ids, const Tensor& offsets = {},
                     const EmbeddingBagOptions& options = {});

}  // namespace lacuna
