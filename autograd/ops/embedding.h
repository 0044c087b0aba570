#pragma once

/// \file
/// Lookups in a dense table of shape [rows, width]. The table's gradient is a COO tensor of only
/// the rows that were used, so the cost of a step depends on the batch and not on the table.

#include <cstdint>

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Looks up the table's row for each id. The result has the shape of `ids` followed by the table's
/// width, and the table's gradient is row-sparse. Row `padding_idx` gets no gradient; -1 means that
/// there is no such row.
Tensor embedding(const Tensor& weight, const Tensor& ids, int64_t padding_idx = -1);

/// The options of embedding_bag().
struct EmbeddingBagOptions {
  /// How the rows of a bag are combined.
  Reduce mode = Reduce::kMean;
  /// Factors for the rows, one for each id, if defined.
  Tensor per_sample_weights = {};
  /// Whether the offsets end with the number of ids, as those of CSR do.
  bool include_last_offset = false;
  /// An id that is left out of its bag, and of the count of a mean; -1 for none.
  int64_t padding_idx = -1;
};

/// Looks up bags of ids in a table, and reduces the rows of each bag to one. For a vector of ids,
/// bag i starts at `ids[offsets[i]]`. For a matrix of ids each row is a bag, and `offsets` must be
/// undefined. An empty bag gives zeros. If rows tie for a maximum or minimum, the first gets the
/// gradient.
Tensor embedding_bag(const Tensor& weight, const Tensor& ids, const Tensor& offsets = {},
                     const EmbeddingBagOptions& options = {});

}  // namespace lacuna
