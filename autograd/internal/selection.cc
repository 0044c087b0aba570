#include "lacuna/autograd/internal/selection.h"

#include <algorithm>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/internal/writes.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/engine/window.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::internal {

Selection::Selection(const char* op, const Tensor& x, const Subscripts& subscripts) : op_(op) {
  using Kind = indexing::TensorIndex::Kind;
  const auto dims_of = [](const indexing::TensorIndex& subscript) -> int64_t {
    if (subscript.kind_ == Kind::kTensor)
      return subscript.tensor_.dtype() == kBool ? subscript.tensor_.dim() : 1;
    return subscript.kind_ == Kind::kInteger || subscript.kind_ == Kind::kSlice;
  };
  int64_t unnamed = std::ssize(value_of(op, x).sizes());
  for (const indexing::TensorIndex& subscript : subscripts) unnamed -= dims_of(subscript);
  if (unnamed < 0)
    fail(op, "the subscripts are for ", x.dim() - unnamed, " dimensions, but the shape is ",
         x.sizes());
  if (std::ranges::count(subscripts, Kind::kEllipsis, &indexing::TensorIndex::kind_) > 1)
    fail(op, "there can be only one Ellipsis");

  Dims view = x.sizes().dims();
  std::vector<Positions> parts;
  int64_t dim = 0;
  for (const indexing::TensorIndex& subscript : subscripts) {
    const int64_t number = subscript.number_;
    switch (subscript.kind_) {
      case Kind::kEllipsis:
        dim += unnamed;
        break;
      case Kind::kInteger:
        if (number < -view[dim] || number >= view[dim])
          fail(op, "index ", number, " is out of range for a dimension of size ", view[dim],
               " in shape ", x.sizes());
        steps_.push_back({Step::Kind::kSelect, dim, {number}});
        view.erase(dim);
        break;
      case Kind::kSlice: {
        const auto [start, stop, step] = subscript.slice_;
        const int64_t length =
            engine::Window::of_slice(op, dim, view[dim], start, stop, step).length;
        if (std::exchange(view[dim], length) != length)
          steps_.push_back({Step::Kind::kSlice, dim, subscript.slice_});
        ++dim;
        break;
      }
      case Kind::kBool:
        parts.push_back({dim, 1, dense::zeros(number, kInt, x.device())});
        [[fallthrough]];
      case Kind::kNone:
        steps_.push_back({Step::Kind::kUnsqueeze, dim});
        view.insert(dim++, 1);
        break;
      case Kind::kTensor:
        check_same_device(op, x.device(), subscript.tensor_.device());
        dim += parts.emplace_back(positions_of(subscript.tensor_, view, dim)).dims;
        break;
    }
  }
  merge(view, parts);
}

Selection Selection::of_slices(const char* op, const Tensor& x, int64_t dim,
                               const DenseTensor& index) {
  Selection selection(op);
  selection.merge(x.sizes(), {{dim, 1, index}});
  selection.is_of_slices_ = true;
  return selection;
}

Selection Selection::of_elements(const char* op, const Tensor& x, const DenseTensor& positions,
                                 IntArrayRef sizes, int64_t planes) {
  Selection selection(op);
  selection.merge(x.sizes(), {{0, x.dim(), dense::reshape(positions, sizes)}});
  selection.planes_ = planes;
  return selection;
}

Tensor Selection::lone_mask(const Tensor& x, const Subscripts& subscripts) {
  if (subscripts.size() != 1 || !x.defined() || x.is_sparse()) return {};
  const Tensor& mask = subscripts[0].tensor_;
  if (!mask.defined() || mask.is_sparse() || mask.dtype() != kBool || mask.dim() > x.dim() ||
      mask.sizes() != x.sizes().slice(0, mask.dim()))
    return {};
  return mask.reshape(concat(mask.sizes(), Dims(x.dim() - mask.dim(), 1)));
}

Selection::Positions Selection::positions_of(const Tensor& subscript, IntArrayRef view,
                                             int64_t dim) const {
  if (subscript.dtype() != kBool) {
    const DenseTensor given = dense::cast(
        dense_of(op_, subscript), promote_types(subscript.dtype(), dense::index_dtype(view[dim])));
    const DenseTensor wrapped = dense::map<fn::WrapIndex>(op_, given, dense::number(view[dim]));
    return {dim, 1,
            dense::reshape(dense::checked_indices(op_, "the indices", wrapped, view[dim]),
                           subscript.sizes())};
  }
  const IntArrayRef covered = view.slice(dim, subscript.dim());
  if (subscript.sizes() != covered)
    fail(op_, "a mask of shape ", subscript.sizes(), " is used for dimensions of sizes ", covered);
  return {dim, subscript.dim(), nonzero_positions(op_, subscript)};
}

void Selection::merge(IntArrayRef view, const std::vector<Positions>& parts) {
  sizes_ = view.dims();
  if (parts.empty()) return;
  Dims indexed;
  for (const Positions& part : parts) {
    rows_sizes_ = broadcast_sizes(op_, rows_sizes_, part.index.sizes());
    for (int64_t d = 0; d < part.dims; ++d) indexed.push_back(part.dim + d);
  }
  const int64_t count = checked_numel(op_, rows_sizes_);
  bound_ = 1;
  for (const Positions& part : parts) {
    const int64_t size = product(view.slice(part.dim, part.dims));
    const DenseTensor index =
        dense::contiguous(dense::reshape(dense::expand(part.index, rows_sizes_), count));
    bound_ *= size;
    rows_ = rows_.defined() ? dense::ravel(rows_, index, size, bound_) : index;
  }

  merged_dims_ = std::ssize(indexed);
  if (indexed.empty() || indexed.back() - indexed[0] < merged_dims_) {
    first_ = parts[0].dim;
  } else {
    order_ = indexed;
    for (int64_t d = 0; d < std::ssize(view); ++d) {
      if (!std::ranges::contains(indexed, d)) order_.push_back(d);
    }
    for (size_t d = 0; d < view.size(); ++d) sizes_[d] = view[order_[d]];
  }
  const IntArrayRef permuted = sizes_;
  sizes_ =
      concat(concat(permuted.slice(0, first_), rows_sizes_), permuted.slice(first_ + merged_dims_));
  checked_numel(op_, sizes_);
}

Tensor Selection::Step::apply(const Tensor& x) const {
  if (kind == Kind::kUnsqueeze) return x.unsqueeze(dim);
  return kind == Kind::kSelect ? x.select(dim, range.start.value_or(0))
                               : x.slice(dim, range.start, range.stop, range.step);
}

Tensor Selection::view_of(const Tensor& x) const {
  Tensor view = x;
  for (const Step& step : steps_) view = step.apply(view);
  if (order_.empty()) return view;
  return (view.is_sparse() ? with_sparse_dim(op_, view, view.dim()) : view).permute(order_);
}

Dims Selection::merged_sizes(IntArrayRef view, int64_t rows) const {
  return concat(concat(view.slice(0, first_), rows), view.slice(first_ + merged_dims_));
}

// Where the strides allow no merged view, the merged dimension is all the memory that the indexed
// ones span.
Selection::Rows Selection::rows_in_memory(const DenseTensor& view) const {
  if (const auto merged = dense::try_view(view, merged_sizes(view.sizes(), bound_)))
    return {*merged, rows_};
  const IntArrayRef sizes = view.sizes().slice(first_, merged_dims_);
  const IntArrayRef strides = view.strides().slice(first_, merged_dims_);
  const Coordinates coordinates = unravel(sizes, rows_);
  Tensor offsets(dense::zeros(rows_.numel(), kLong, view.device()));
  for (int64_t d = 0; d < merged_dims_; ++d)
    offsets = offsets.add(Tensor(coordinates[d]), strides[d]);
  return {view.as_strided(merged_sizes(view.sizes(), strided_extent(sizes, strides)),
                          merged_sizes(view.strides(), 1)),
          dense_of(op_, offsets)};
}

Tensor Selection::read(const Tensor& x) const {
  const Tensor view = view_of(x);
  if (!rows_.defined()) {
    const Tensor alias = view.is_same(x) ? x.reshape(sizes_) : view;
    return x.is_sparse() ? as_part_of(x, alias) : alias;
  }
  const Dims merged = merged_sizes(view.sizes(), bound_);
  if (view.is_sparse()) {
    const Tensor rows = view.reshape(merged);
    return shaped(take_sparse(rows, first_, rows_), sizes_);
  }
  const auto derivative = [dim = first_, index = rows_, bound = bound_,
                           taken = merged_sizes(view.sizes(), rows_.numel()),
                           whole = view.sizes().dims()](Grad g) {
    return put_summed(g.reshape(taken).movedim(dim, 0), index, bound)
        .movedim(0, dim)
        .reshape(whole);
  };
  const auto [whole, index] = rows_in_memory(dense_of(op_, view));
  return record(op_, dense::reshape(dense::take_rows(whole, index, first_), sizes_),
                wrt(view, derivative));
}

// Dense values of the dtype of `x`, in a shape that broadcasts to the selection's.
Tensor Selection::fitted(const Tensor& x, const Tensor& values) const {
  if (is_number(values)) return x.new_full({}, checked_fit(op_, values.item(), x.dtype()));
  check_castable(op_, dense_of(op_, values).dtype(), x);
  check_same_device(op_, x.device(), values.device());
  Tensor result = values.to(x.dtype());
  while (result.dim() > std::ssize(sizes_) && result.size(0) == 1) result = result.squeeze(0);
  if (!broadcasts_to(result.sizes(), sizes_))
    fail(op_, "values of shape ", values.sizes(), " do not broadcast to the selected shape, ",
         IntArrayRef(sizes_));
  return result;
}

// `values`, which broadcast to the selection's shape, with zeros for those that a later one
// replaces.
Tensor Selection::without_overwritten(const Tensor& values) const {
  if (!rows_.defined() || values.is_meta()) return values;
  const Tensor turn = arange(rows_.numel(), values.device());
  Tensor last;
  if (values.is_cpu() && bound_ <= 4 * rows_.numel()) {
    const DenseTensor start = dense::zeros(bound_, kLong, kCPU);
    last = take(Tensor(sparse::fold_into_rows(Fold::kMax, rows_, dense_of(op_, turn), bound_, start,
                                              planes_)),
                rows_);
  } else {
    const Groups repeats(rows_, bound_);
    if (!repeats.offsets().defined()) return values;
    last = spread(repeats, extreme_of_groups(Fold::kMax, repeats, turn));
  }
  const Tensor is_last = turn == last;
  return where(
      is_last.reshape(concat(rows_sizes_, Dims(sizes_.size() - first_ - rows_sizes_.size(), 1))),
      values, false);
}

void Selection::store(const DenseTensor& out, const DenseTensor& values, bool accumulate) const {
  const DenseTensor view = dense_of(op_, view_of(Tensor(out)));
  if (!rows_.defined())
    return accumulate ? dense::map_into<fn::Add>(op_, view, view, values)
                      : dense::copy_into(view, values);
  const auto [whole, index] = rows_in_memory(view);
  const DenseTensor rows =
      dense::reshape(dense::expand(values, sizes_), merged_sizes(view.sizes(), index.numel()));
  if (!accumulate) return dense::overwrite_rows(whole, rows, index, first_);
  if (rows.numel() == 0 || out.device().is_meta() ||
      (first_ == 0 &&
       dense::try_fold_at(Fold::kSum, whole, rows, index, view.is_contiguous() ? planes_ : 1)))
    return;
  const Groups repeats(index, whole.size(first_));
  const DenseTensor terms =
      dense::cast(dense::transpose(rows, 0, first_), compute_dtype(out.dtype()));
  const DenseTensor sums = dense::map<fn::Add>(
      op_, dense::take_rows(whole, repeats.keys(), first_),
      dense::transpose(sparse::fold_groups(Fold::kSum, repeats, terms), 0, first_));
  dense::overwrite_rows(whole, dense::narrowed(op_, sums, out.dtype()), repeats.keys(), first_);
}

Tensor Selection::written(const Tensor& x, const Tensor& values, bool accumulate) const {
  if (values.is_sparse() && is_of_slices_) return with_sparse_slices(x, values, accumulate);
  if (x.is_sparse()) return written_sparse(x, values, accumulate);
  const Tensor source = fitted(x, values);
  DenseTensor out = dense::clone(dense_of(op_, x));
  store(out, dense_of(op_, source), accumulate);
  const auto by_x = [self = *this, accumulate](Grad g) {
    return accumulate ? g : self.written(g, *Operand(0), /*accumulate=*/false);
  };
  const auto by_values = [self = *this, accumulate](Grad g) {
    return accumulate ? self.read(g) : self.without_overwritten(self.read(g));
  };
  return record(op_, std::move(out), wrt(x, by_x), wrt(source, by_values));
}

Tensor Selection::written_sparse(const Tensor& x, const Tensor& values, bool accumulate) const {
  const Tensor source = fitted(x, values);
  Tensor kept = x.values().flatten();
  const auto on_entries = [&](const Tensor& flat) {
    return x.with_values(flat.reshape(x.values().sizes()));
  };
  if (!accumulate) {
    // Selecting from the stored elements' own numbers shows which of them are selected.
    const Tensor chosen = read(on_entries(arange(1, kept.numel() + 1, x.device())));
    const Tensor numbers = chosen.is_sparse() ? chosen.values() : chosen;
    kept = pad(kept, {1, 0}).index_fill(0, numbers.flatten(), 0).slice(0, 1);
  }
  if (is_number(values) && !values.item<bool>()) return on_entries(kept).clone();

  Coordinates coordinates;
  for (int64_t d = 0; d < x.dim(); ++d) {
    const Tensor along =
        arange(x.size(d), x.device()).reshape(concat(x.size(d), Dims(x.dim() - d - 1, 1)));
    coordinates.push_back(dense::clone(dense_of(op_, read(along.expand(x.sizes())).flatten()),
                                       dense::index_dtype(x.size(d))));
  }
  const Tensor each = unrounded(source).expand(sizes_);
  const Tensor added = assemble(x.sizes(), coordinates,
                                (accumulate ? each : without_overwritten(each)).flatten(), kSparse);
  return (on_entries(kept) + added).to(x.dtype());
}

Tensor Selection::with_sparse_slices(const Tensor& x, const Tensor& slices, bool accumulate) const {
  Tensor source = with_sparse_dim(op_, unrounded(slices), larger(slices.sparse_dim(), first_ + 1));
  if (!accumulate) source = source.masked_fill(~without_overwritten(x.new_ones({}, kBool)), 0);
  const Sparsity& sparsity = sparse_of(op_, source).sparsity();
  Coordinates coordinates = sparsity.coordinates();
  coordinates[first_] = dense::take_rows(rows_, coordinates[first_]);
  const Tensor moved =
      assemble(x.sizes().slice(0, sparsity.dim()), coordinates, source.values(), kSparse);
  return ((accumulate ? x : written(x, *Operand(0), /*accumulate=*/false)) + moved).to(x.dtype());
}

const Tensor& Selection::write(const Tensor& x, const Tensor& values, bool accumulate) const {
  if (!is_direct(x, values)) return assign(op_, x, written(x, values, accumulate));
  const DenseTensor source = dense_of(op_, fitted(x, values));
  const DenseTensor apart =
      dense::may_overlap(dense_of(op_, x), source) ? dense::clone(source) : source;
  store(begin_write(op_, x), apart, accumulate);
  return x;
}

}  // namespace lacuna::internal
