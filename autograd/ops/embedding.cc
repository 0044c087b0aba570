#include "lacuna/autograd/ops/embedding.h"

#include "lacuna/autograd/internal/bags.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

Tensor embedding(const Tensor& weight, const Tensor& ids, int64_t padding_idx) {
  const Traced traced("embedding");
  const DenseTensor checked = checked_ids("embedding", weight, ids);
  const Tensor table = with_frozen_row("embedding", weight, padding_idx);
  const Tensor rows = take(table, checked, 0, GradientLayout::kSparse);
  return shaped(rows, concat(ids.sizes(), weight.size(1)));
}

Tensor embedding_bag(const Tensor& weight, const Tensor& ids, const Tensor& offsets,
                     const EmbeddingBagOptions& options) {
  const Traced traced("embedding_bag");
  return reduce_bags("embedding_bag", {weight, ids, offsets, options});
}

}  // namespace lacuna
