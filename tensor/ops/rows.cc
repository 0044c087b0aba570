#include "lacuna/tensor/ops/rows.h"

#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::dense {
namespace {

void move_rows(const DenseTensor& out, const DenseTensor& to, const DenseTensor& in,
               const DenseTensor& from, int64_t dim) {
  if (in.numel() == 0 || out.numel() == 0) return;
  // Rows that are each contiguous are read where they lie, as in some columns of a table.
  const bool is_in_rows = dim == 0 && (in.is_contiguous() || slice(in, 0, 0, 1).is_contiguous());
  const DenseTensor source = is_in_rows ? in : contiguous(in);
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

DenseTensor take_rows(const DenseTensor& x, const DenseTensor& index, int64_t dim) {
  if (const auto memory = MemoryOrder::of(x); memory && index.numel() < x.size(dim)) {
    return contiguous(
        permute(take_rows(permute(x, memory->order), index, memory->place[dim]), memory->place));
  }
  Dims sizes = x.sizes().dims();
  sizes[dim] = index.numel();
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
  move_rows(out, index, x, {}, 0);
}

}  // namespace lacuna::dense
