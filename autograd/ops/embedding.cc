#include "lacuna/autograd/ops/embedding.h"

#include <array>

#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/sparse_products.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"

namespace lacuna {

using namespace ops;

namespace {

DenseTensor checked_ids(std::string_view op, const Tensor& weight, const Tensor& ids) {
  check_dim(op, "the table", weight, 2);
  check_same_device(op, weight.dense(op).device(), ids.dense(op).device());
  return dense::checked_indices(op, "the ids", ids.dense(op), weight.size(0));
}

// Where each bag starts, and then the end.
DenseTensor bag_bounds(std::string_view op, const Tensor& ids, const Tensor& offsets,
                       bool has_end) {
  if (!offsets.defined()) {
    check_dim(op, "without offsets, the tensor of ids", ids, 2);
    return dense::arange(ids.size(0) + 1, 0, ids.size(1), kLong, ids.device());
  }
  check_dim(op, "with offsets, the tensor of ids", ids, 1);
  check_dim(op, "the tensor of offsets", offsets, 1);
  check_same_device(op, ids.device(), offsets.device());
  DenseTensor bounds = offsets.dense(op);
  if (!has_end || bounds.numel() == 0) {
    const DenseTensor end = dense::full(1, ids.numel(), kLong, ids.device());
    bounds = dense::cat(op, std::array{bounds, end}, 0);
  }
  return dense::checked_offsets(op, "the offsets", bounds, ids.numel());
}

}  // namespace

Tensor embedding(const Tensor& weight, const Tensor& ids) {
  const Tensor rows = take(weight, checked_ids("embedding", weight, ids), 0, RowGradient::kSparse);
  return shaped(rows, concat(ids.sizes(), weight.size(1)));
}

Tensor embedding_bag(const Tensor& weight, const Tensor& ids, const Tensor& offsets,
                     const EmbeddingBagOptions& options) {
  constexpr std::string_view kOp = "embedding_bag";
  const DenseTensor columns = checked_ids(kOp, weight, ids);
  const EntryList bags(bag_bounds(kOp, ids, offsets, options.include_last_offset), columns,
                       weight.size(0));
  Tensor factors = options.per_sample_weights;
  if (factors.defined()) {
    check_same_dtype_and_device(kOp, weight, factors);
    if (factors.dense(kOp).sizes() != ids.sizes()) {
      fail(kOp, "the ids have shape ", ids.sizes(), ", but their weights ", factors.sizes());
    }
    factors = factors.flatten();
  }
  return reduce_rows(kOp, {bags}, factors, weight, options.mode, RowGradient::kSparse);
}

}  // namespace lacuna
