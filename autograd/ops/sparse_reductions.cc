#include "lacuna/autograd/ops/sparse_reductions.h"

#include <algorithm>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna::ops {
namespace {

Tensor reduce_dense(const Tensor& x, IntArrayRef dims, Reduce reduce) {
  if (reduce == Reduce::kSum) return sum(x, dims, true);
  if (reduce == Reduce::kMean) return mean(x, dims, true);
  return reduce == Reduce::kMax ? amax(x, dims, true) : amin(x, dims, true);
}

}  // namespace

Groups groups_along(const Tensor& x, IntArrayRef dims) {
  const Sparsity& sparsity = x.sparse("reduce").sparsity();
  Dims others;
  for (int64_t dim = 0; dim < sparsity.dim(); ++dim) {
    if (std::ranges::find(dims, dim) == dims.end()) others.push_back(dim);
  }
  if (others.empty()) return {dense::zeros(x.nnz(), kInt, x.device()), 1};
  if (others.size() == 1) return sparsity.groups(others[0]);

  Dims sizes;
  Coordinates coordinates;
  for (const int64_t dim : others) {
    sizes.push_back(sparsity.size(dim));
    coordinates.push_back(sparsity.coordinate(dim));
  }
  return {ravel(sizes, coordinates), product(sizes)};
}

Tensor reduce_groups(const Groups& groups, const Tensor& x, Reduce reduce) {
  if (reduce == Reduce::kMax) return extreme_of_groups(Fold::kMax, groups, x);
  if (reduce == Reduce::kMin) return extreme_of_groups(Fold::kMin, groups, x);
  if (reduce == Reduce::kSum) return sum_groups(groups, x);
  const Tensor counts =
      Tensor(groups.counts()).reshape(concat(groups.size(), Dims(x.dim() - 1, 1)));
  return (sum_groups(groups, x.to(compute_dtype(x.dtype()))) / counts).to(x.dtype());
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

}  // namespace lacuna::ops
