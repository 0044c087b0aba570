#include "lacuna/autograd/ops/indexing.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/selection.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/internal/writes.h"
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
  bool fits = dense_of(op, index).dim() == std::ssize(value_of(op, x).sizes());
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
      : dim_(wrap_dim(op, dim, std::ssize(value_of(op, x).sizes()))) {
    check_fits(op, index, x, dim_);
    by_slice_ = names_slices(x, dim_, index);
    rows_ = by_slice_ ? checked_index(op, x, dim_,
                                      Tensor(dense_of(op, index).as_strided({index.size(dim_)},
                                                                            {index.stride(dim_)})))
                      : row_major_positions(op, x, dim_, index, checked_index(op, x, dim_, index));
    if (!by_slice_ && x.dim() > 0 && index.sizes().slice(0, dim_) == x.sizes().slice(0, dim_))
      planes_ = product(x.sizes().slice(0, dim_));
  }

  const DenseTensor& rows() const { return rows_; }
  // As dense::try_fold_at takes them.
  int64_t planes() const { return planes_; }
  Selection selection(const char* op, const Tensor& x, const Tensor& index) const {
    return by_slice_ ? Selection::of_slices(op, x, dim_, rows_)
                     : Selection::of_elements(op, x, rows_, index.sizes(), planes_);
  }
  Tensor as_rows(const Tensor& x) const {
    return !by_slice_ ? x.flatten() : dim_ == 0 ? x : x.transpose(0, dim_);
  }
  Tensor from_rows(const Tensor& rows, IntArrayRef sizes) const {
    return shaped(by_slice_ && dim_ > 0 ? rows.transpose(0, dim_).contiguous() : rows, sizes);
  }

 private:
  int64_t dim_;
  bool by_slice_;
  int64_t planes_ = 1;
  DenseTensor rows_;
};

// The part of a scatter's source that the index covers.
Tensor covered(std::string_view op, Tensor source, const Tensor& x, const Tensor& index) {
  if (is_number(source)) return source;
  check_same_dtype_and_device(op, x, source);
  dense_of(op, source);
  check_fits(op, index, source, std::nullopt);
  for (int64_t d = 0; d < index.dim(); ++d) {
    if (source.size(d) > index.size(d)) source = source.narrow(d, 0, index.size(d));
  }
  return source;
}

Selection elements_at(const char* op, const Tensor& x, int64_t dim, const Tensor& index) {
  return RowIndex(op, x, dim, index).selection(op, x, index);
}

Selection slices_at(const char* op, const Tensor& x, int64_t dim, const Tensor& index) {
  dim = existing_dim(op, dim, value_of(op, x).sizes());
  return Selection::of_slices(op, x, dim, checked_vector(op, x, dim, index));
}

// The slices that `source` goes to, which must have its shape.
Selection slices_for(const char* op, const Tensor& x, int64_t dim, const Tensor& index,
                     const Tensor& source) {
  Selection slices = slices_at(op, x, dim, index);
  if (value_of(op, source).sizes() != slices.sizes()) {
    fail(op, "the source must have shape ", slices.sizes(), ", not ", source.sizes());
  }
  check_same_dtype_and_device(op, x, source);
  return slices;
}

const Tensor& single_value(std::string_view op, const Tensor& value) {
  check_dim(op, "the value", value, 0);
  return value;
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
  constexpr const char* kOp = "index_add";
  const Traced traced(kOp);
  const Selection slices = slices_for(kOp, x, dim, index, source);
  if (x.is_sparse() || source.is_sparse()) return slices.written(x, source, /*accumulate=*/true);
  if (wrap_dim(kOp, dim, x.dim()) == 0) return fold_into(Fold::kSum, x, slices.rows(), source);
  return fold_into(Fold::kSum, x.transpose(0, dim), slices.rows(), source.transpose(0, dim))
      .transpose(0, dim)
      .clone();
}

Tensor index_copy(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Traced traced("index_copy");
  return slices_for("index_copy", x, dim, index, source).written(x, source, /*accumulate=*/false);
}

Tensor index_fill(const Tensor& x, int64_t dim, const Tensor& index, const Operand& value) {
  constexpr const char* kOp = "index_fill";
  const Traced traced(kOp);
  return slices_at(kOp, x, dim, index).written(x, single_value(kOp, *value), /*accumulate=*/false);
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  constexpr const char* kOp = "masked_select";
  const Traced traced(kOp);
  const Dims sizes = broadcast_sizes(kOp, value_of(kOp, x).sizes(), value_of(kOp, mask).sizes());
  if (mask.dtype() != kBool) fail(kOp, "the mask must be Bool, not ", mask.dtype());
  check_same_device(kOp, x.device(), mask.device());
  const DenseTensor positions = nonzero_positions(kOp, mask.expand(sizes));
  const Tensor whole = x.sizes() == sizes ? x : x.expand(sizes);
  return Selection::of_elements(kOp, whole, positions, positions.numel()).read(whole).to_dense();
}

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  const Traced traced("gather");
  if (x.is_sparse()) return elements_at("gather", x, dim, index).read(x).to_dense();
  dim = wrap_dim("gather", dim, dense_of("gather", x).dim());
  check_fits("gather", index, x, dim);
  if (!names_slices(x, dim, index)) return gather_elements(x, dim, index);
  const RowIndex places("gather", x, dim, index);
  return places.from_rows(take(places.as_rows(x), places.rows()), index.sizes());
}

Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<int64_t> dim) {
  constexpr std::string_view kOp = "take_along_dim";
  const bool have_one_rank = std::ssize(value_of(kOp, x).sizes()) == dense_of(kOp, indices).dim();
  if (!dim) return gather(x.flatten(), 0, indices.flatten());
  if (!have_one_rank)
    fail(kOp, "shapes ", x.sizes(), " and ", indices.sizes(),
         " differ in their number of dimensions");
  const int64_t along = existing_dim(kOp, *dim, x.sizes());
  const auto with_length = [&](IntArrayRef sizes, int64_t length) {
    Dims changed = sizes.dims();
    changed[along] = length;
    return changed;
  };
  const Dims common = broadcast_sizes(kOp, with_length(x.sizes(), 1), indices.sizes());
  return gather(x.expand(with_length(common, x.size(along))), along, indices.expand(common));
}

Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Operand& source) {
  constexpr const char* kOp = "scatter";
  const Traced traced(kOp);
  const Selection places = elements_at(kOp, x, dim, index);
  return places.written(x, covered(kOp, *source, x, index), /*accumulate=*/false);
}

Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Traced traced("scatter_add");
  const RowIndex places("scatter_add", x, dim, index);
  const Tensor terms = covered("scatter_add", source, x, index);
  if (x.is_sparse())
    return places.selection("scatter_add", x, index).written(x, terms, /*accumulate=*/true);
  return places.from_rows(fold_into(Fold::kSum, places.as_rows(x), places.rows(),
                                    places.as_rows(terms), places.planes()),
                          x.sizes());
}

Tensor scatter_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self) {
  constexpr const char* kOp = "scatter_reduce";
  const Traced traced(kOp);
  if (reduce == "sum" && include_self) return scatter_add(x, dim, index, source);
  dense_of(kOp, x);
  const RowIndex places(kOp, x, dim, index);
  const Tensor rows = places.as_rows(x);
  Tensor terms = places.as_rows(covered(kOp, source, x, index));
  if (include_self && (reduce == "amax" || reduce == "amin")) {
    return places.from_rows(fold_into(reduce == "amax" ? Fold::kMax : Fold::kMin, rows,
                                      places.rows(), terms, places.planes()),
                            x.sizes());
  }
  if (include_self && reduce == "prod" && !is_recorded(rows, terms) && !x.is_meta()) {
    return places.from_rows(
        Tensor(sparse::fold_into_rows(Fold::kProduct, places.rows(), dense_of(kOp, terms),
                                      rows.size(0), dense_of(kOp, rows), places.planes())),
        x.sizes());
  }
  Groups groups(places.rows(), rows.size(0));
  if (include_self) {
    terms = cat({take_distinct(rows, groups.keys()), terms});
    groups = Groups(dense::cat(kOp, std::array{groups.keys(), places.rows()}, 0), rows.size(0));
  }
  return places.from_rows(
      Selection::of_slices(kOp, rows, 0, groups.keys())
          .written(rows, reduce_by_name(reduce, groups, terms), /*accumulate=*/false),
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
  const DenseTensor positions = nonzero_positions("nonzero", x);
  const DenseTensor all = DenseTensor::empty({positions.numel(), x.dim()}, kLong, x.device());
  if (all.numel() == 0) return Tensor(all);
  for (int64_t dim = 0; const DenseTensor& coordinate : unravel(x.sizes(), positions))
    dense::copy_into(dense::slice(dense::transpose(all, 0, 1), 0, dim++, 1), coordinate);
  return Tensor(all);
}

const Tensor& Tensor::index_add_(int64_t dim, const Tensor& index, const Tensor& source) const {
  const Traced traced("index_add_");
  return slices_for("index_add_", *this, dim, index, source)
      .write(*this, source, /*accumulate=*/true);
}

const Tensor& Tensor::index_copy_(int64_t dim, const Tensor& index, const Tensor& source) const {
  const Traced traced("index_copy_");
  return slices_for("index_copy_", *this, dim, index, source)
      .write(*this, source, /*accumulate=*/false);
}

const Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, const Operand& value) const {
  constexpr const char* kOp = "index_fill_";
  const Traced traced(kOp);
  return slices_at(kOp, *this, dim, index)
      .write(*this, single_value(kOp, *value), /*accumulate=*/false);
}

const Tensor& Tensor::scatter_(int64_t dim, const Tensor& index, const Operand& source) const {
  constexpr const char* kOp = "scatter_";
  const Traced traced(kOp);
  const Selection places = elements_at(kOp, *this, dim, index);
  return places.write(*this, covered(kOp, *source, *this, index), /*accumulate=*/false);
}

const Tensor& Tensor::scatter_add_(int64_t dim, const Tensor& index, const Tensor& source) const {
  constexpr const char* kOp = "scatter_add_";
  const Traced traced(kOp);
  const Selection places = elements_at(kOp, *this, dim, index);
  return places.write(*this, covered(kOp, source, *this, index), /*accumulate=*/true);
}

const Tensor& Tensor::scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& source,
                                      std::string_view reduce, bool include_self) const {
  return assign("scatter_reduce_", *this, scatter_reduce(dim, index, source, reduce, include_self));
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

Tensor Tensor::scatter(int64_t dim, const Tensor& index, const Operand& source) const {
  return lacuna::scatter(*this, dim, index, source);
}
Tensor Tensor::scatter_add(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::scatter_add(*this, dim, index, source);
}
Tensor Tensor::scatter_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                              std::string_view reduce, bool include_self) const {
  return lacuna::scatter_reduce(*this, dim, index, source, reduce, include_self);
}
Tensor Tensor::index_copy(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::index_copy(*this, dim, index, source);
}
Tensor Tensor::index_fill(int64_t dim, const Tensor& index, const Operand& value) const {
  return lacuna::index_fill(*this, dim, index, value);
}
Tensor Tensor::masked_select(const Tensor& mask) const {
  return lacuna::masked_select(*this, mask);
}
Tensor Tensor::take_along_dim(const Tensor& indices, std::optional<int64_t> dim) const {
  return lacuna::take_along_dim(*this, indices, dim);
}

}  // namespace lacuna
