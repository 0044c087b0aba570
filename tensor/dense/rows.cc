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

void move_rows(const DenseTensor& out, const DenseTensor& to, const DenseTensor& in,
               const DenseTensor& from, int64_t dim, bool may_repeat = false) {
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
                     .in_stride = source.is_contiguous() ? width : source.stride(0),
                     .may_repeat = may_repeat});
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

void overwrite_rows(const DenseTensor& out, const DenseTensor& x, const DenseTensor& index,
                    int64_t dim) {
  if (x.numel() == 0) return;
  DenseTensor rows = x;
  DenseTensor to = index;
  if (out.device().is_cuda()) {
    // Threads would race for a row, so repeats are dropped first. The host waits for their number,
    // and so also learns of a bad index before anything is written.
    const Sorted sorted = sort_keys(index, out.size(dim));
    if (const DenseTensor runs = run_offsets(sorted.keys); runs.defined()) {
      const DenseTensor last = take_rows(
          sorted.order, map<fn::Sub>("scatter", slice(runs, 0, 1, runs.numel() - 1), number(1)));
      rows = take_rows(x, last, dim);
      to = take_rows(to, last);
    }
  }
  const bool may_repeat = out.device().is_cpu();
  if (out.is_contiguous())
    return move_rows(dim == 0 ? DeferredUpdates::with_rows_settled(out, to) : out, to, rows, {},
                     dim, may_repeat);
  move_rows(span_of(out), places_of_rows(out, to, dim), reshape(rows, rows.numel()), {}, 0,
            may_repeat);
}

bool try_fold_at(Fold fold, const DenseTensor& out, const DenseTensor& x, const DenseTensor& index,
                 int64_t planes) {
  constexpr int64_t kMostPlacesForEachTerm = 16;
  if (out.dim() == 0 || out.numel() != out.size(0) || !out.is_contiguous() ||
      !out.device().is_cpu() || !(is_floating_point(out.dtype()) || out.dtype() == kLong) ||
      out.numel() > kMostPlacesForEachTerm * index.numel())
    return false;
  const DenseTensor terms = x.defined() ? contiguous(x, compute_dtype(out.dtype())) : x;
  const Launch launch("index_add", out.device());
  return launch->try_fold_at({fold, larger(planes, 1), launch.write(out), out.numel(),
                              launch.read(index), launch.read(terms), index.numel()});
}

void put_at_places(const DenseTensor& out, const DenseTensor& x, const DenseTensor& places) {
  put_rows_into(span_of(out), reshape(x, x.numel()), places);
}

}  // namespace lacuna::dense
