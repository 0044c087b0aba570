#include "lacuna/autograd/internal/bags.h"

#include <algorithm>
#include <utility>

#include "lacuna/autograd/internal/cat_node.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/engine/lookup_gradients.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/host/jobs.h"

namespace lacuna::internal {
namespace {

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
  sparse::Matrix matrix(const Tensor& table) const {
    return {EntryList(bounds, ids, table.size(0))};
  }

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

Bags checked_bags(std::string_view op, const BagLookup& lookup) {
  const auto& [table, ids, offsets, options] = lookup;
  DenseTensor columns = checked_ids(op, table, ids);
  Bags bags = {bag_bounds(op, ids, offsets, options.include_last_offset), std::move(columns), {}};
  if (const Tensor& factors = options.per_sample_weights; factors.defined()) {
    check_same_dtype_and_device(op, table, factors);
    if (dense_of(op, factors).sizes() != ids.sizes())
      fail(op, "the ids have shape ", ids.sizes(), ", but their weights ", factors.sizes());
    bags.factors = factors.flatten();
  }
  return bags;
}

void check_same_batch(std::string_view op, size_t feature, int64_t bags, int64_t first) {
  if (bags != first)
    fail(op, "feature ", feature, " has ", bags, " bags, but feature 0 has ", first);
}

// All lookups are sums or means without padding, in real tables of one dtype and device.
Tensor sum_side_by_side(const char* op, std::span<const BagLookup> lookups) {
  std::vector<sparse::Matrix> matrices;
  std::vector<Tensor> factors;
  Dims starts = {0};
  cpu::Jobs jobs;
  for (const BagLookup& lookup : lookups) {
    const Bags bags = checked_bags(op, lookup);
    const sparse::Matrix& matrix = matrices.emplace_back(bags.matrix(lookup.table));
    check_same_batch(op, factors.size(), matrix.rows(), matrices[0].rows());
    jobs.add(factors.size(), (matrix.rows() + bags.ids.numel()) * lookup.table.size(1));
    factors.push_back(lookup.options.mode == Reduce::kMean
                          ? mean_weights(op, matrix, bags.factors, lookup.table)
                          : bags.factors);
    starts.push_back(starts.back() + lookup.table.size(1));
  }
  const Tensor& first = lookups[0].table;
  const DenseTensor joint = DenseTensor::empty({matrices[0].rows(), starts.back()},
                                               compute_dtype(first.dtype()), first.device());
  const auto columns_of = [&](const DenseTensor& x, size_t i) {
    return dense::slice(x, 1, starts[i], starts[i + 1] - starts[i]);
  };
  const auto compute = [&](size_t i) {
    sparse::spmm_into(columns_of(joint, i), matrices[i],
                      factors[i].defined() ? dense_of(op, factors[i]) : DenseTensor(),
                      dense_of(op, lookups[i].table));
  };
  if (first.is_cpu()) {
    jobs.run(compute);
  } else {
    for (size_t i = 0; i < lookups.size(); ++i) compute(i);
  }
  DenseTensor result = dense::cast(joint, first.dtype());
  std::vector<Tensor> parts;
  parts.reserve(lookups.size());
  for (size_t i = 0; i < lookups.size(); ++i)
    parts.push_back(
        record_lookup(columns_of(result, i), matrices[i], factors[i], lookups[i].table));
  return record_cat(std::move(result), parts, 1);
}

}  // namespace

DenseTensor checked_ids(std::string_view op, const Tensor& table, const Tensor& ids) {
  check_dim(op, "the table", table, 2);
  check_same_device(op, dense_of(op, table).device(), dense_of(op, ids).device());
  return dense::checked_indices(op, "the ids", dense_of(op, ids), table.size(0));
}

Tensor with_frozen_row(std::string_view op, const Tensor& table, int64_t padding_idx) {
  if (padding_idx < -1 || padding_idx >= table.size(0)) {
    fail(op, "padding_idx must be -1 or one of the table's ", table.size(0), " rows, not ",
         padding_idx);
  }
  if (padding_idx == -1) return table;
  const auto derivative = [row = padding_idx](Grad g) {
    if (const sparse::Lookups* given = engine::lookups_of(g)) {
      sparse::Lookups lookups = *given;
      for (sparse::Lookup& use : lookups.uses) use.frozen_row = row;
      return Tensor(std::move(lookups));
    }
    if (g.is_sparse()) return keep_entries(g, g.indices()[0] != row);
    return where(arange(g.size(0), g.device()).unsqueeze(1) == row, 0, g);
  };
  Op node = {"embedding", kTakesSparseGradients};
  node.takes_lookups = true;
  return record(node, dense_of(op, table), wrt(table, derivative));
}

Tensor reduce_bags(const char* op, const BagLookup& lookup) {
  const Bags all = checked_bags(op, lookup);
  const int64_t padding_idx = lookup.options.padding_idx;
  const auto reduce = [&](const Bags& bags, const Tensor& table) {
    return reduce_rows(op, bags.matrix(table), bags.factors, table, lookup.options.mode,
                       GradientLayout::kSparse, Ties::kFirstWins);
  };
  if (padding_idx == -1) return reduce(all, lookup.table);
  const Tensor frozen = with_frozen_row(op, lookup.table, padding_idx);
  const Bags real = without_padding(op, all, padding_idx);
  if (real.bounds.numel() == all.bounds.numel()) return reduce(real, lookup.table);
  return reduce(real, frozen).slice(0, 0, -1).clone();
}

Tensor reduce_bags_side_by_side(const char* op, std::span<const BagLookup> lookups) {
  const DenseTensor& first = dense_of(op, lookups[0].table);
  const auto is_plain = [&](const BagLookup& lookup) {
    const DenseTensor& table = dense_of(op, lookup.table);
    const Reduce mode = lookup.options.mode;
    return (mode == Reduce::kSum || mode == Reduce::kMean) && lookup.options.padding_idx == -1 &&
           table.dtype() == first.dtype() && table.device() == first.device();
  };
  if (is_floating_point(first.dtype()) && std::ranges::all_of(lookups, is_plain))
    return sum_side_by_side(op, lookups);
  std::vector<Tensor> parts;
  for (const BagLookup& lookup : lookups) {
    parts.push_back(reduce_bags(op, lookup));
    check_same_batch(op, parts.size() - 1, parts.back().size(0), parts[0].size(0));
  }
  return cat(parts, 1);
}

}  // namespace lacuna::internal
