#include "lacuna/autograd/ops/sparse_structure.h"

#include <algorithm>
#include <vector>

#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/map.h"
#include "lacuna/tensor/ops/rows.h"
#include "lacuna/tensor/ops/views.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::ops {
namespace {

const Sparsity& sparsity_of(const Tensor& x) { return x.sparse("sparse").sparsity(); }

// With `count` new sparse dimensions of size 1 in front. Only COO can have more than two.
Tensor with_leading_dims(const Tensor& x, int64_t count) {
  if (count == 0) return x;
  Coordinates coordinates(count, dense::zeros(x.nnz(), kInt, x.device()));
  for (const DenseTensor& each : sparsity_of(x).coordinates()) coordinates.push_back(each);
  return assemble(concat(Dims(count, 1), sparsity_of(x).sizes()), coordinates, x.values(), kSparse);
}

// How many of the new sizes are sparse after a reshape: as many as can be, or as leaves the dense
// dimensions alone.
int64_t sparse_dim_after_reshape(const Tensor& x, IntArrayRef sizes) {
  const auto fits = [&](int64_t count) {
    return count >= 1 &&
           product(sizes.slice(0, count)) == product(x.sizes().slice(0, x.sparse_dim())) &&
           product(sizes.slice(count)) == product(x.sizes().slice(x.sparse_dim()));
  };
  if (fits(std::ssize(sizes) - x.dense_dim())) return std::ssize(sizes) - x.dense_dim();
  int64_t count = std::ssize(sizes);
  while (count > 0 && !fits(count)) --count;
  return count;
}

}  // namespace

Tensor assemble(IntArrayRef sparse_sizes, const Coordinates& coordinates, const Tensor& values,
                Layout layout) {
  const auto [sparsity, groups] =
      Sparsity::from_coordinates(sparse_sizes.dims(), coordinates, layout);
  return make_sparse(sparsity, sum_groups(groups, values));
}

Tensor to_layout(const Tensor& x, Layout layout) {
  if (x.layout() == layout) return x;
  const auto [sparsity, order] = sparsity_of(x).in_layout(layout);
  return make_sparse(sparsity, take_distinct(x.values(), order));
}

Tensor with_sparse_dim(std::string_view op, const Tensor& x, int64_t sparse_dim) {
  const Sparsity& sparsity = sparsity_of(x);
  if (sparse_dim == sparsity.dim()) return x;
  if (sparse_dim < sparsity.dim()) {
    fail(op, "expected at most ", sparse_dim, " sparse dimensions, but shape ", x.sizes(), " has ",
         sparsity.dim());
  }
  const Tensor by_row = to_layout(x, kSparse);
  const IntArrayRef sizes = x.sizes().slice(0, sparse_dim);
  const int64_t block = product(sizes.slice(sparsity.dim()));
  const DenseTensor keys = dense::map<fn::AddScaled>(
      op, dense::arange(block, 0, 1, kLong, x.device()),
      dense::reshape(sparsity_of(by_row).positions(), {x.nnz(), 1}), dense::number(block));
  return make_sparse({Pattern::from_keys(sizes, dense::reshape(keys, keys.numel())), kSparse},
                     by_row.values().reshape(concat(keys.numel(), x.sizes().slice(sparse_dim))));
}

Tensor permute_sparse(const Tensor& x, IntArrayRef order) {
  const Sparsity& sparsity = sparsity_of(x);
  const IntArrayRef sparse_order = order.slice(0, sparsity.dim());
  if (std::ranges::max(sparse_order) >= sparsity.dim()) {
    fail("transpose", "a sparse dimension cannot change places with a dense one; of shape ",
         x.sizes(), ", the first ", sparsity.dim(), " are sparse");
  }
  Dims value_order = {0};
  for (const int64_t dim : order.slice(sparsity.dim()))
    value_order.push_back(dim - sparsity.dim() + 1);
  const Tensor values = x.dense_dim() > 1 ? x.values().permute(value_order) : x.values();

  if (std::ranges::is_sorted(sparse_order)) return make_sparse(sparsity, values);
  if (sparsity.dim() == 2) {
    const Tensor flipped = make_sparse(sparsity.flipped(), values);
    return x.layout() == kSparse ? to_layout(flipped, kSparse) : flipped;
  }
  Dims sizes;
  Coordinates coordinates;
  for (const int64_t dim : sparse_order) {
    sizes.push_back(sparsity.size(dim));
    coordinates.push_back(sparsity.coordinate(dim));
  }
  return assemble(sizes, coordinates, values, kSparse);
}

Tensor expand_sparse(const Tensor& x, IntArrayRef sizes) {
  Tensor result = with_leading_dims(x, std::ssize(sizes) - x.dim());
  for (int64_t dim = 0; dim < result.dim(); ++dim) {
    if (result.size(dim) == sizes[dim]) continue;
    result = take_sparse(result, dim, dense::zeros(sizes[dim], kInt, x.device()));
  }
  return result;
}

Tensor take_sparse(const Tensor& x, int64_t dim, const DenseTensor& index) {
  const Sparsity& sparsity = sparsity_of(x);
  Dims sizes = x.sizes().dims();
  sizes[dim] = index.numel();
  checked_numel("index_select", sizes);
  if (dim >= sparsity.dim())
    return x.with_values(take(x.values(), index, dim - sparsity.dim() + 1));

  const auto [slots, entries] = sparsity.groups(dim).match(index);
  Coordinates coordinates;
  for (int64_t d = 0; d < sparsity.dim(); ++d) {
    coordinates.push_back(d == dim ? slots : dense::take_rows(sparsity.coordinate(d), entries));
  }
  return assemble(IntArrayRef(sizes).slice(0, sparsity.dim()), coordinates,
                  take(x.values(), entries), x.layout());
}

Tensor at_entries_of(const Tensor& sparse, const Tensor& x) {
  if (x.dim() <= sparse.dense_dim()) return x;
  const Sparsity& sparsity = sparsity_of(sparse);
  const Dims sizes = concat(Dims(sparse.dim() - x.dim(), 1), x.sizes());
  Dims varying_sizes;
  Coordinates varying;
  for (int64_t dim = 0; dim < sparsity.dim(); ++dim) {
    if (sizes[dim] == 1) continue;
    varying_sizes.push_back(sizes[dim]);
    varying.push_back(sparsity.coordinate(dim));
  }
  const Tensor rows =
      x.reshape(concat(product(varying_sizes), IntArrayRef(sizes).slice(sparsity.dim())));
  return varying.empty() ? rows : take(rows, ravel(varying_sizes, varying));
}

Tensor keep_entries(const Tensor& x, const Tensor& keep) {
  const Sparsity& sparsity = sparsity_of(x);
  const DenseTensor entries = dense::true_positions(keep.dense("sparse"));
  if (entries.numel() == x.nnz()) return x.clone();
  return make_sparse({sparsity.pattern().subset(entries), x.layout()},
                     take_distinct(x.values(), entries));
}

Tensor reshape_sparse(const Tensor& x, IntArrayRef sizes) {
  if (x.sizes() == sizes) return x.with_values(x.values());
  if (sizes.empty()) return x.to_dense().reshape({});
  const int64_t sparse_dim = sparse_dim_after_reshape(x, sizes);
  if (sparse_dim == 0 && x.numel() == 0) {
    const Pattern none = Pattern::from_keys(sizes, dense::zeros(0, kInt, x.device()));
    return to_layout(make_sparse({none, kSparse}, x.values().reshape(0)),
                     layout_like(x, none.dim()));
  }
  if (sparse_dim == 0) return reshape_sparse(with_sparse_dim("reshape", x, x.dim()), sizes);

  const Tensor by_row = to_layout(x, kSparse);
  const Pattern pattern =
      Pattern::from_keys(sizes.slice(0, sparse_dim), sparsity_of(by_row).positions());
  const Tensor values = by_row.values().reshape(concat(x.nnz(), sizes.slice(sparse_dim)));
  return to_layout(make_sparse({pattern, kSparse}, values), layout_like(x, sparse_dim));
}

Tensor cat_sparse(std::string_view op, const std::vector<Tensor>& tensors, int64_t dim) {
  const Tensor& first = tensors.front();
  dim = existing_dim(op, dim, first.value(op).sizes());
  Dims sizes = first.sizes().dims();
  int64_t sparse_dim = dim + 1;
  int64_t length = 0;
  for (const Tensor& x : tensors) {
    if (!x.value(op).sparse())
      fail(op, "dense and sparse tensors cannot be joined; use to_sparse() or to_dense()");
    dense::extend_along(op, sizes, x.sizes(), dim, length);
    check_same_device(op, first.device(), x.device());
    sparse_dim = larger(sparse_dim, x.sparse_dim());
  }
  sizes[dim] = length;
  checked_numel(op, sizes);

  std::vector<Tensor> values;
  std::vector<std::vector<DenseTensor>> places(sparse_dim);
  int64_t start = 0;
  for (const Tensor& x : tensors) {
    const Tensor part = with_sparse_dim(op, x, sparse_dim);
    values.push_back(part.values());
    for (int64_t d = 0; d < sparse_dim; ++d) places[d].push_back(sparsity_of(part).coordinate(d));
    DenseTensor& along = places[dim].back();
    along = dense::map<fn::Add>(op, dense::cast(along, dense::index_dtype(length)),
                                dense::number(start));
    start += x.size(dim);
  }
  Coordinates coordinates;
  for (const std::vector<DenseTensor>& parts : places)
    coordinates.push_back(dense::cat(op, parts, 0));
  return assemble(IntArrayRef(sizes).slice(0, sparse_dim), coordinates, cat(values),
                  layout_like(first, sparse_dim));
}

}  // namespace lacuna::ops
