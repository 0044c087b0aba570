#include "lacuna/autograd/ops/indexing.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

DenseTensor checked_index(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  check_same_device(op, x.device(), dense_of(op, index).device());
  return dense::checked_indices(op, "the indices", dense_of(op, index),
                                x.dim() > 0 ? x.size(dim) : 1);
}

DenseTensor checked_vector(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  if (dense_of(op, index).dim() > 0) check_dim(op, "the index", index, 1);
  return checked_index(op, x, dim, index);
}

void check_fits(std::string_view op, const Tensor& index, const Tensor& x,
                std::optional<int64_t> free_dim) {
  bool fits = dense_of(op, index).dim() == dense_of(op, x).dim();
  for (int64_t d = 0; fits && d < x.dim(); ++d) fits = d == free_dim || index.size(d) <= x.size(d);
  if (!fits) fail(op, "an index of shape ", index.sizes(), " does not fit shape ", x.sizes());
}

// Whether an index is a vector that was expanded over the other dimensions of `x`, and so names
// whole slices.
bool names_slices(const Tensor& x, int64_t dim, const Tensor& index) {
  bool whole = x.dim() > 1;
  for (int64_t d = 0; d < x.dim(); ++d) {
    whole &= d == dim || (index.size(d) == x.size(d) &&
                          (x.size(d) == 1 || (x.size(d) > 1 && index.stride(d) == 0)));
  }
  return whole;
}

DenseTensor row_major_positions(std::string_view op, const Tensor& x, int64_t dim,
                                const Tensor& index, const DenseTensor& chosen) {
  return dense::locate(op, chosen, index.sizes(), dim, contiguous_strides(x.sizes()), x.numel());
}

// Reads single elements where they lie, whatever the strides.
Tensor gather_elements(const Tensor& x, int64_t dim, const Tensor& index) {
  constexpr const char* kOp = "gather";
  const DenseTensor chosen = checked_index(kOp, x, dim, index);
  const int64_t extent = strided_extent(x.sizes(), x.strides());
  DenseTensor places = dense::locate(kOp, chosen, index.sizes(), dim, x.strides(), extent);
  DenseTensor found = dense::reshape(
      dense::take_rows(dense_of(kOp, x).as_strided({extent}, {1}), places), index.sizes());
  if (x.requires_grad() && !x.is_contiguous())
    places = row_major_positions(kOp, x, dim, index, chosen);
  return record(kOp, std::move(found), wrt(x, [places, sizes = x.sizes().dims()](Grad g) {
                  return shaped(put_summed(g.flatten(), places, product(sizes)), sizes);
                }));
}

// Turns the index of a gather or a scatter into a vector of row numbers. A row is a whole slice if
// the index selects whole slices, or else a single element.
class RowIndex {
 public:
  RowIndex(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index)
      : dim_(wrap_dim(op, dim, dense_of(op, x).dim())) {
    check_fits(op, index, x, dim_);
    by_slice_ = names_slices(x, dim_, index);
    rows_ = by_slice_ ? checked_index(op, x, dim_,
                                      Tensor(dense_of(op, index).as_strided({index.size(dim_)},
                                                                            {index.stride(dim_)})))
                      : row_major_positions(op, x, dim_, index, checked_index(op, x, dim_, index));
  }

  const DenseTensor& rows() const { return rows_; }
  Tensor as_rows(const Tensor& x) const {
    return !by_slice_ ? x.flatten() : dim_ == 0 ? x : x.transpose(0, dim_);
  }
  Tensor from_rows(const Tensor& rows, IntArrayRef sizes) const {
    return shaped(by_slice_ && dim_ > 0 ? rows.transpose(0, dim_).contiguous() : rows, sizes);
  }

 private:
  int64_t dim_;
  bool by_slice_;
  DenseTensor rows_;
};

// The part of a scatter's source that the index covers.
Tensor covered(std::string_view op, Tensor source, const Tensor& x, const Tensor& index) {
  check_same_dtype_and_device(op, x, source);
  check_fits(op, index, source, std::nullopt);
  for (int64_t d = 0; d < index.dim(); ++d) {
    if (source.size(d) > index.size(d)) source = source.narrow(d, 0, index.size(d));
  }
  return source;
}

Tensor reduce_by_name(std::string_view name, const Groups& groups, const Tensor& x) {
  if (name == "sum") return reduce_groups(groups, x, Reduce::kSum);
  if (name == "amax") return reduce_groups(groups, x, Reduce::kMax);
  if (name == "amin") return reduce_groups(groups, x, Reduce::kMin);
  if (name == "prod") return multiply_groups(groups, x);
  if (name != "mean")
    fail("scatter_reduce", "expected sum, prod, mean, amax or amin, but got ", name);
  check_floating("scatter_reduce", x);
  return reduce_groups(groups, x, Reduce::kMean);
}

}  // namespace

Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index) {
  constexpr std::string_view kOp = "index_select";
  const Traced traced(kOp);
  dim = existing_dim(kOp, dim, value_of(kOp, x).sizes());
  const DenseTensor checked = checked_vector(kOp, x, dim, index);
  return x.is_sparse() ? take_sparse(x, dim, checked) : take(x, checked, dim);
}

Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  constexpr std::string_view kOp = "index_add";
  const Traced traced(kOp);
  dim = existing_dim(kOp, dim, dense_of(kOp, x).sizes());
  const DenseTensor checked = checked_vector(kOp, x, dim, index);
  Dims expected = x.sizes().dims();
  expected[dim] = index.numel();
  if (dense_of(kOp, source).sizes() != expected) {
    fail(kOp, "the source must have shape ", IntArrayRef(expected), ", not ", source.sizes());
  }
  check_same_dtype_and_device(kOp, x, source);
  if (dim == 0) return fold_into(Fold::kSum, x, checked, source);
  return fold_into(Fold::kSum, x.transpose(0, dim), checked, source.transpose(0, dim))
      .transpose(0, dim)
      .clone();
}

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  const Traced traced("gather");
  dim = wrap_dim("gather", dim, dense_of("gather", x).dim());
  check_fits("gather", index, x, dim);
  if (!names_slices(x, dim, index)) return gather_elements(x, dim, index);
  const RowIndex places("gather", x, dim, index);
  return places.from_rows(take(places.as_rows(x), places.rows()), index.sizes());
}

Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Traced traced("scatter");
  const RowIndex places("scatter", x, dim, index);
  const Tensor rows = places.as_rows(x);
  const Tensor incoming = places.as_rows(covered("scatter", source, x, index));
  const Groups groups(places.rows(), rows.size(0));
  const Tensor last = extreme_of_groups(Fold::kMax, groups, arange(groups.members(), x.device()));
  return places.from_rows(
      replace_rows(rows, groups.keys(), take_distinct(incoming, dense_of("scatter", last))),
      x.sizes());
}

Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Traced traced("scatter_add");
  const RowIndex places("scatter_add", x, dim, index);
  const Tensor incoming = places.as_rows(covered("scatter_add", source, x, index));
  return places.from_rows(fold_into(Fold::kSum, places.as_rows(x), places.rows(), incoming),
                          x.sizes());
}

Tensor scatter_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self) {
  constexpr std::string_view kOp = "scatter_reduce";
  const Traced traced(kOp);
  if (reduce == "sum" && include_self) return scatter_add(x, dim, index, source);
  const RowIndex places(kOp, x, dim, index);
  const Tensor rows = places.as_rows(x);
  Tensor terms = places.as_rows(covered(kOp, source, x, index));
  if (include_self && (reduce == "amax" || reduce == "amin")) {
    return places.from_rows(
        fold_into(reduce == "amax" ? Fold::kMax : Fold::kMin, rows, places.rows(), terms),
        x.sizes());
  }
  Groups groups(places.rows(), rows.size(0));
  if (include_self) {
    terms = cat({take_distinct(rows, groups.keys()), terms});
    groups = Groups(dense::cat(kOp, std::array{groups.keys(), places.rows()}, 0), rows.size(0));
  }
  return places.from_rows(replace_rows(rows, groups.keys(), reduce_by_name(reduce, groups, terms)),
                          x.sizes());
}

Tensor one_hot(const Tensor& index, int64_t classes) {
  const Dims sizes = concat(dense_of("one_hot", index).sizes(), classes);
  const int64_t count = checked_numel("one_hot", sizes);
  const DenseTensor chosen =
      dense::checked_indices("one_hot", "the indices", dense_of("one_hot", index), classes);
  return shaped(put_distinct(index.new_ones(index.numel(), kLong),
                             dense::ravel({}, chosen, classes, count), count),
                sizes);
}

Tensor nonzero(const Tensor& x) {
  const Tensor plain(dense_of("nonzero", x));
  if (x.dim() == 0) return x.new_empty({plain.item<bool>() ? 1 : 0, 0}, kLong);
  return plain.to_sparse().indices().t().clone();
}

Tensor Tensor::index_select(int64_t dim, const Tensor& index) const {
  return lacuna::index_select(*this, dim, index);
}
Tensor Tensor::index_add(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::index_add(*this, dim, index, source);
}
Tensor Tensor::gather(int64_t dim, const Tensor& index) const {
  return lacuna::gather(*this, dim, index);
}
Tensor Tensor::nonzero() const { return lacuna::nonzero(*this); }

Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::scatter(*this, dim, index, source);
}
Tensor Tensor::scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::scatter_add(*this, dim, index, source);
}
Tensor Tensor::scatter_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                              std::string_view reduce, bool include_self) const {
  return lacuna::scatter_reduce(*this, dim, index, source, reduce, include_self);
}

}  // namespace lacuna
