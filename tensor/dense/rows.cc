#include "lacuna/tensor/dense/rows.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/deferred_updates.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {
namespace {

// Whether the slices along `dim` can be moved as whole rows, such as those of some columns of a
// table.
bool lies_in_rows(const DenseTensor& x, int64_t dim) {
  return x.is_contiguous() || (dim == 0 && slice(x, 0, 0, 1).is_contiguous());
}

// All the memory that a tensor spans, as a vector.
DenseTensor span_of(const DenseTensor& x) {
  return x.as_strided({strided_extent(x.sizes(), x.strides())}, {1});
}

void move_rows(const DenseTensor& out, const DenseTensor& to, const DenseTensor& in,
               const DenseTensor& from, int64_t dim) {
  if (in.numel() == 0 || out.numel() == 0) return;
  const DenseTensor source = lies_in_rows(in, dim) ? in : contiguous(in);
  const int64_t width = product(in.sizes().slice(dim + 1));
  const Launch launch("index_select", in.device());
  launch->move_rows({.out = launch.write(out),
                     .to = launch.read(to),
                     .out_rows = out.size(dim),
                     .in = launch.read(source),
                     .from = launch.read(from),
                     .in_rows = in.size(dim),
                     .planes = product(in.sizes().slice(0, dim)),
                     .count = (to.defined() ? to : from).numel(),
                     .width = width,
                     .in_stride = source.is_contiguous() ? width : source.stride(0)});
}

}  // namespace

DenseTensor places_of_rows(const DenseTensor& x, const DenseTensor& index, int64_t dim) {
  Dims sizes = x.sizes().dims();
  sizes[dim] = index.numel();
  const DenseTensor chosen =
      contiguous(expand(reshape(index, concat(index.numel(), Dims(x.dim() - dim - 1, 1))), sizes));
  return locate("index_select", chosen, sizes, dim, x.strides(), span_of(x).numel());
}

DenseTensor take_rows(const DenseTensor& whole, const DenseTensor& index, int64_t dim) {
  const DenseTensor x = dim == 0 ? DeferredUpdates::with_rows_settled(whole, index) : whole;
  if (const auto memory = MemoryOrder::of(x); memory && index.numel() < x.size(dim)) {
    return contiguous(
        permute(take_rows(permute(x, memory->order), index, memory->place[dim]), memory->place));
  }
  Dims sizes = x.sizes().dims();
  sizes[dim] = index.numel();
  if (!lies_in_rows(x, dim) && index.numel() < x.size(dim))
    return reshape(take_rows(span_of(x), places_of_rows(x, index, dim)), sizes);
  DenseTensor out = x.new_empty(sizes);
  move_rows(out, {}, x, index, dim);
  return out;
}

DenseTensor put_rows(const DenseTensor& x, const DenseTensor& index, int64_t rows) {
  Dims sizes = x.sizes().dims();
  sizes[0] = rows;
  DenseTensor out =
      index.numel() == rows ? x.new_empty(sizes) : zeros(sizes, x.dtype(), x.device());
  put_rows_into(out, x, index);
  return out;
}

void put_rows_into(const DenseTensor& out, const DenseTensor& x, const DenseTensor& index) {
  move_rows(DeferredUpdates::with_rows_settled(out, index), index, x, {}, 0);
}

void put_at_places(const DenseTensor& out, const DenseTensor& x, const DenseTensor& places) {
  put_rows_into(span_of(out), reshape(x, x.numel()), places);
}

}  // namespace lacuna::dense
