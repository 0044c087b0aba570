#include "lacuna/autograd/internal/sparse_structure.h"

#include <algorithm>
#include <vector>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::internal {
namespace {

const Sparsity& sparsity_of(const Tensor& x) { return sparse_of("sparse", x).sparsity(); }

// Takes the slices at `index` along a sparse dimension, and puts them at `places` along that
// dimension, which gets a new size.
Tensor move_slices(const Tensor& x, int64_t dim, const DenseTensor& index,
                   const DenseTensor& places, int64_t size) {
  const Sparsity& sparsity = sparsity_of(x);
  const auto [slots, entries] = sparsity.groups(dim).match(index);
  Dims sizes = sparsity.sizes();
  sizes[dim] = size;
  Coordinates coordinates;
  for (int64_t d = 0; d < sparsity.dim(); ++d) {
    coordinates.push_back(d != dim           ? dense::take_rows(sparsity.coordinate(d), entries)
                          : places.defined() ? dense::take_rows(places, slots)
                                             : slots);
  }
  return assemble(sizes, coordinates, take(x.values(), entries), x.layout());
}

// Rows of the pattern, which for CSC are the columns of `x`. They need no search and no sort.
Tensor take_whole_rows(const Tensor& x, const DenseTensor& index) {
  const Pattern& pattern = sparsity_of(x).pattern();
  const auto [offsets, entries] = dense::take_segments({pattern.offsets(), {}}, index, x.nnz());
  const Pattern taken =
      Pattern::from_offsets(dense::cast(offsets, dense::index_dtype(entries.numel())),
                            dense::take_rows(pattern.coordinate(1), entries), pattern.sizes()[1]);
  return make_sparse({taken, x.layout()}, take(x.values(), entries));
}

// Finds the range of `sorted` whose indices lie between the window's first and last.
engine::Window find_span(const DenseTensor& sorted, const engine::Window& window) {
  const int64_t reach = window.length > 0 ? (window.length - 1) * window.step + 1 : 0;
  const DenseTensor bounds = dense::to_device(
      dense::count_below(sorted, dense::arange(2, window.start, reach, kLong, sorted.device())),
      kCPU);
  const auto first = dense::item(bounds, 0).to<int64_t>();
  return {0, first, dense::item(bounds, 1).to<int64_t>() - first};
}

DenseTensor counted_from(int64_t start, const DenseTensor& indices) {
  return dense::map<fn::Sub>("slice", dense::cast(indices, kLong), dense::number(start));
}

// Along the dimension by which the entries are sorted, a window of step 1 is a contiguous range of
// entries, so the values can be a view.
Tensor view_of_run(const char* op, const Tensor& x, const engine::Window& window) {
  const Sparsity& sparsity = sparsity_of(x);
  const engine::Window run = find_span(sparsity.coordinate(window.dim), window);
  Dims sizes = sparsity.sizes();
  sizes[window.dim] = window.length;
  Coordinates coordinates;
  for (int64_t d = 0; d < sparsity.dim(); ++d) {
    const DenseTensor own = run.of(sparsity.coordinate(d));
    coordinates.push_back(dense::clone(d == window.dim ? counted_from(window.start, own) : own,
                                       dense::index_dtype(sizes[d])));
  }
  return make_sparse(Sparsity::from_coordinates(sizes, coordinates, x.layout()).first,
                     engine::slice(op, x, run));
}

// Only the indices that have entries are listed, however long the window is.
Tensor copy_of_window(const Tensor& x, const engine::Window& window) {
  const DenseTensor& occupied = sparsity_of(x).groups(window.dim).keys();
  const DenseTensor within = find_span(occupied, window).of(occupied);
  const auto [places, gaps] =
      dense::unravel(counted_from(window.start, within), window.step, x.size(window.dim));
  const DenseTensor hits =
      dense::true_positions(dense::map<fn::Equal>("slice", gaps, dense::number(0)));
  return move_slices(x, window.dim, dense::take_rows(within, hits),
                     dense::cast(dense::take_rows(places, hits), dense::index_dtype(window.length)),
                     window.length);
}

// The number of sparse dimensions after a reshape. It is the number that leaves the dense
// dimensions intact if there is one, or else as many as possible.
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
  const bool copies = sparsity.by_column() != sparsity_of(x).by_column();
  return make_sparse(
      sparsity, copies && !order.defined() ? x.values().clone() : take_distinct(x.values(), order));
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
  Tensor result = with_leading_dims(unrounded(x), std::ssize(sizes) - x.dim());
  for (int64_t dim = 0; dim < result.dim(); ++dim) {
    if (result.size(dim) == sizes[dim]) continue;
    if (dim < result.sparse_dim() && x.nnz() == 0) {
      result = move_slices(result, dim, dense::zeros(0, kInt, x.device()), {}, sizes[dim]);
    } else {
      result = take_sparse(result, dim, dense::zeros(sizes[dim], kInt, x.device()));
    }
  }
  return result.to(x.dtype());
}

Tensor take_sparse(const Tensor& x, int64_t dim, const DenseTensor& index) {
  const Sparsity& sparsity = sparsity_of(x);
  Dims sizes = x.sizes().dims();
  sizes[dim] = index.numel();
  checked_numel("index_select", sizes);
  if (dim >= sparsity.dim())
    return x.with_values(take(x.values(), index, dim - sparsity.dim() + 1));
  // The offsets cost no more than the entries, and are then kept.
  if (sparsity.dim() == 2 && dim == (sparsity.by_column() ? 1 : 0) &&
      sparsity.size(dim) <= sparsity.nnz())
    return take_whole_rows(x, index);
  return move_slices(x, dim, index, {}, index.numel());
}

Tensor slice_sparse(const char* op, const Tensor& x, const engine::Window& window) {
  const Sparsity& sparsity = sparsity_of(x);
  const bool is_dense = window.dim >= sparsity.dim();
  if (!is_dense && (window.step > 1 || window.dim != (sparsity.by_column() ? 1 : 0)))
    return as_part_of(x, copy_of_window(x, window));

  const Tensor view =
      is_dense ? make_sparse(sparsity, engine::slice(op, x,
                                                     {window.dim - sparsity.dim() + 1, window.start,
                                                      window.length, window.step}))
               : view_of_run(op, x, window);
  const bool is_sparse_rows = sparsity.dim() == 1 && x.dense_dim() > 0;
  return as_part_of(x, is_sparse_rows ? view : view.clone());
}

Tensor as_part_of(const Tensor& whole, Tensor part) {
  const Ref<Storage>& storage = value_of("slice", part).stored().storage();
  if (storage == value_of("slice", whole).stored().storage()) {
    mark_view(part, true);
  } else {
    storage->mark_excerpt(true);
  }
  return part;
}

Tensor with_leading_dims(const Tensor& x, int64_t count) {
  if (count == 0) return x;
  Coordinates coordinates(count, dense::zeros(x.nnz(), kInt, x.device()));
  for (const DenseTensor& each : sparsity_of(x).coordinates()) coordinates.push_back(each);
  return assemble(concat(Dims(count, 1), sparsity_of(x).sizes()), coordinates, x.values(), kSparse);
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
  const DenseTensor entries = dense::true_positions(dense_of("sparse", keep));
  if (entries.numel() == x.nnz()) return x.clone();
  return make_sparse({sparsity.pattern().subset(entries), x.layout()},
                     take_distinct(x.values(), entries));
}

DenseTensor nonzero_positions(std::string_view op, const Tensor& x) {
  const Tensor truth = constant(op, x).to(kBool);
  if (!x.is_sparse()) return dense::true_positions(dense_of(op, truth));
  const Tensor entries = to_layout(with_sparse_dim(op, truth, x.dim()), kSparse);
  return dense::take_rows(sparsity_of(entries).positions(),
                          nonzero_positions(op, entries.values()));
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
  dim = existing_dim(op, dim, value_of(op, first).sizes());
  Dims sizes = first.sizes().dims();
  int64_t sparse_dim = dim + 1;
  int64_t length = 0;
  for (const Tensor& x : tensors) {
    if (!value_of(op, x).sparse())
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

}  // namespace lacuna::internal
