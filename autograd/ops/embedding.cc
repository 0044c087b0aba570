#include "lacuna/autograd/ops/embedding.h"

#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/engine/lookup_gradients.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

DenseTensor checked_ids(std::string_view op, const Tensor& weight, const Tensor& ids) {
  check_dim(op, "the table", weight, 2);
  check_same_device(op, dense_of(op, weight).device(), dense_of(op, ids).device());
  return dense::checked_indices(op, "the ids", dense_of(op, ids), weight.size(0));
}

bool has_padding(std::string_view op, const Tensor& weight, int64_t padding_idx) {
  if (padding_idx < -1 || padding_idx >= weight.size(0)) {
    fail(op, "padding_idx must be -1 or one of the table's ", weight.size(0), " rows, not ",
         padding_idx);
  }
  return padding_idx >= 0;
}

// Returns the table, recorded so that one row gets no gradient.
Tensor with_frozen_row(const Tensor& weight, int64_t row) {
  const auto derivative = [row](Grad g) {
    if (const sparse::Lookups* given = engine::lookups_of(g)) {
      sparse::Lookups lookups = *given;
      for (sparse::Lookup& use : lookups.uses) use.frozen_row = row;
      return Tensor(std::move(lookups));
    }
    if (g.is_sparse()) return keep_entries(g, g.indices()[0] != row);
    return where(arange(g.size(0), g.device()).unsqueeze(1) == row, 0, g);
  };
  Op op = {"embedding", kTakesSparseGradients};
  op.takes_lookups = true;
  return record(op, dense_of("embedding", weight), wrt(weight, derivative));
}

// The CSR offsets of the bags: where each starts, followed by the number of ids.
DenseTensor bag_bounds(std::string_view op, const Tensor& ids, const Tensor& offsets,
                       bool has_end) {
  if (!offsets.defined()) {
    check_dim(op, "without offsets, the tensor of ids", ids, 2);
    return dense::arange(ids.size(0) + 1, 0, ids.size(1), kLong, ids.device());
  }
  check_dim(op, "with offsets, the tensor of ids", ids, 1);
  check_dim(op, "the tensor of offsets", offsets, 1);
  check_same_device(op, ids.device(), offsets.device());
  return dense::checked_offsets(op, "the offsets", dense_of(op, offsets), ids.numel(), has_end);
}

// Bags of ids, each with its factor if there are any.
struct Bags {
  DenseTensor bounds;
  DenseTensor ids;
  Tensor factors;
};

// On CUDA the host would have to wait to learn how many ids are left. So there the padding is not
// dropped, but moved to one more bag at the end.
Bags without_padding(std::string_view op, const Bags& bags, int64_t padding_idx) {
  const Tensor is_real = Tensor(bags.ids) != padding_idx;
  DenseTensor order;
  DenseTensor bounds;
  if (is_real.is_cuda()) {
    order = dense::sort_keys(dense_of(op, (~is_real).to(kInt)), 2).order;
    const Tensor real_before = cat({is_real.new_zeros(1, kLong), is_real.cumsum(0)});
    bounds =
        dense_of(op, cat({take(real_before, bags.bounds), real_before.new_full(1, order.numel())}));
  } else {
    order = dense::true_positions(dense_of(op, is_real));
    bounds = dense::count_below(order, bags.bounds);
  }
  return {bounds, dense::take_rows(bags.ids, order),
          bags.factors.defined() ? take_distinct(bags.factors, order) : Tensor()};
}

}  // namespace

Tensor embedding(const Tensor& weight, const Tensor& ids, int64_t padding_idx) {
  const Traced traced("embedding");
  const DenseTensor checked = checked_ids("embedding", weight, ids);
  const Tensor table =
      has_padding("embedding", weight, padding_idx) ? with_frozen_row(weight, padding_idx) : weight;
  const Tensor rows = take(table, checked, 0, GradientLayout::kSparse);
  return shaped(rows, concat(ids.sizes(), weight.size(1)));
}

Tensor embedding_bag(const Tensor& weight, const Tensor& ids, const Tensor& offsets,
                     const EmbeddingBagOptions& options) {
  constexpr const char* kOp = "embedding_bag";
  const Traced traced(kOp);
  const DenseTensor columns = checked_ids(kOp, weight, ids);
  const DenseTensor bounds = bag_bounds(kOp, ids, offsets, options.include_last_offset);
  Tensor factors = options.per_sample_weights;
  if (factors.defined()) {
    check_same_dtype_and_device(kOp, weight, factors);
    if (dense_of(kOp, factors).sizes() != ids.sizes()) {
      fail(kOp, "the ids have shape ", ids.sizes(), ", but their weights ", factors.sizes());
    }
    factors = factors.flatten();
  }
  const auto reduce = [&](const Bags& bags, const Tensor& table) {
    return reduce_rows(kOp, {EntryList(bags.bounds, bags.ids, weight.size(0))}, bags.factors, table,
                       options.mode, GradientLayout::kSparse, Ties::kFirstWins);
  };
  if (!has_padding(kOp, weight, options.padding_idx))
    return reduce({bounds, columns, factors}, weight);
  const Bags real = without_padding(kOp, {bounds, columns, factors}, options.padding_idx);
  if (real.bounds.numel() == bounds.numel()) return reduce(real, weight);
  return reduce(real, with_frozen_row(weight, options.padding_idx)).slice(0, 0, -1).clone();
}

}  // namespace lacuna
