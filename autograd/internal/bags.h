#pragma once

// Lookups of bags of ids, in one table or in many at once.

#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::internal {

/// The arguments of one embedding_bag().
struct BagLookup {
  Tensor table;
  Tensor ids;
  Tensor offsets;
  EmbeddingBagOptions options;
};

/// Checks ids, and copies them into an index vector.
DenseTensor checked_ids(std::string_view op, const Tensor& table, const Tensor& ids);

/// Returns the table, recorded so that its row `padding_idx` gets no gradient, unless that is -1.
Tensor with_frozen_row(std::string_view op, const Tensor& table, int64_t padding_idx);

Tensor reduce_bags(const char* op, const BagLookup& lookup);

/// The results of several lookups, side by side. There is at least one. Sums and means are written
/// straight to their columns.
Tensor reduce_bags_side_by_side(const char* op, std::span<const BagLookup> lookups);

}  // namespace lacuna::internal
