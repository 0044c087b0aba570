#include "lacuna/autograd/internal/sparse_reductions.h"

#include <algorithm>
#include <string_view>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::internal {
namespace {

Dims other_sparse_dims(const Tensor& x, IntArrayRef dims) {
  Dims others;
  for (int64_t dim = 0; dim < x.sparse_dim(); ++dim) {
    if (!std::ranges::contains(dims, dim)) others.push_back(dim);
  }
  return others;
}

Tensor reduce_dense(const Tensor& x, IntArrayRef dims, Reduce reduce) {
  if (reduce == Reduce::kSum) return sum(x, dims, true);
  if (reduce == Reduce::kMean) return mean(x, dims, true);
  return reduce == Reduce::kMax ? amax(x, dims, true) : amin(x, dims, true);
}

}  // namespace

DenseTensor keys_without(const Tensor& x, IntArrayRef dims) {
  const Sparsity& sparsity = sparse_of("reduce", x).sparsity();
  Dims sizes;
  Coordinates coordinates;
  for (const int64_t dim : other_sparse_dims(x, dims)) {
    sizes.push_back(sparsity.size(dim));
    coordinates.push_back(sparsity.coordinate(dim));
  }
  return sizes.empty() ? dense::zeros(x.nnz(), kInt, x.device()) : ravel(sizes, coordinates);
}

Groups groups_along(const Tensor& x, IntArrayRef dims) {
  const Dims others = other_sparse_dims(x, dims);
  if (others.size() == 1) return sparse_of("reduce", x).sparsity().groups(others[0]);
  int64_t bound = 1;
  for (const int64_t dim : others) bound *= x.size(dim);
  return {keys_without(x, dims), bound};
}

Tensor reduce_groups(const Groups& groups, const Tensor& x, Reduce reduce) {
  if (reduce == Reduce::kMax) return extreme_of_groups(Fold::kMax, groups, x);
  if (reduce == Reduce::kMin) return extreme_of_groups(Fold::kMin, groups, x);
  if (reduce == Reduce::kSum) return sum_groups(groups, x);
  const Tensor counts =
      Tensor(groups.counts()).reshape(concat(groups.size(), Dims(x.dim() - 1, 1)));
  return (sum_groups(groups, x.to(compute_dtype(x.dtype()))) / counts).to(x.dtype());
}

// Multiplies as a pairwise tree, whose derivative needs no division and so is exact at zeros.
Tensor multiply_groups(const Groups& groups, const Tensor& x) {
  constexpr std::string_view kOp = "scatter_reduce";
  Tensor factors = take_distinct(x, groups.order());
  if (!groups.offsets().defined()) return factors;
  const Tensor starts = spread(groups.sorted(), Tensor(groups.offsets()).slice(0, 0, -1));
  DenseTensor ranks = dense_of(kOp, arange(groups.members(), x.device()) - starts);
  while (factors.size(0) > groups.size()) {
    const auto [halves, is_second] = dense::unravel(ranks, 2, groups.members());
    const Tensor is_first = Tensor(is_second) == 0;
    const DenseTensor firsts = dense::true_positions(dense_of(kOp, is_first));
    const DenseTensor seconds = dense::true_positions(dense_of(kOp, ~is_first));
    const DenseTensor pairs = dense_of(kOp, Tensor(dense::count_below(firsts, seconds)) - 1);
    const Tensor kept = take_distinct(factors, firsts);
    factors = kept.index_copy(0, Tensor(pairs),
                              take_distinct(kept, pairs) * take_distinct(factors, seconds));
    ranks = dense::take_rows(halves, firsts);
  }
  return factors;
}

Tensor reduce_entries(const Tensor& x, const ReducedShape& shape, Reduce reduce) {
  const int64_t sparse_dim = x.sparse_dim();
  Dims value_dims;
  for (const int64_t dim : shape.dims()) {
    if (dim >= sparse_dim) value_dims.push_back(dim - sparse_dim + 1);
  }
  const bool to_one_row = std::ssize(shape.dims()) - std::ssize(value_dims) == sparse_dim;
  if (to_one_row && x.nnz() > 0) {
    return shaped(reduce_dense(x.values(), concat(0, value_dims), reduce), shape.result());
  }
  const Tensor values =
      value_dims.empty() ? x.values() : reduce_dense(x.values(), value_dims, reduce);
  const Groups groups = groups_along(x, shape.dims());
  const int64_t rows = product(IntArrayRef(shape.kept()).slice(0, sparse_dim));
  return shaped(put_distinct(reduce_groups(groups, values, reduce), groups.keys(), rows),
                shape.result());
}

Tensor extreme_with_zeros(const char* op, const Tensor& x, const ReducedShape& shape, Fold fold) {
  if (shape.count() == 0) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  const auto count_unstored = [shape](const Tensor& s) {
    return shape.count() - ones_like(s, kBool).sum(shape.dims(), true);
  };
  const bool is_max = fold == Fold::kMax;
  const Tensor stored =
      reduce_entries(constant(op, x), shape, is_max ? Reduce::kMax : Reduce::kMin);
  const Tensor zero = x.new_zeros({});
  const Tensor best = where(count_unstored(x).reshape(stored.sizes()) == 0, stored,
                            is_max ? stored.maximum(zero) : stored.minimum(zero));

  const auto derivative = [shape, count_unstored](Grad g, Saved s, Saved y) {
    const Tensor kept = y.reshape(shape.kept());
    const Tensor ties = s.with_values(s.values() == at_entries_of(s, kept));
    return ties * (unrounded(unmasked(g, y)).reshape(shape.kept()) /
                   (ties.sum(shape.dims(), true) + (kept == 0) * count_unstored(s)));
  };
  return record(op, dense_of(op, best), wrt(x, derivative, x, kResult));
}

}  // namespace lacuna::internal
