#include "lacuna/tensor/ops/rows.h"

#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna::dense {
namespace {

void move_rows(const DenseTensor& out, const DenseTensor& to, const DenseTensor& in,
               const DenseTensor& from, int64_t dim) {
  if (in.numel() == 0 || out.numel() == 0) return;
  const DenseTensor source = contiguous(in);
  const Launch launch("index_select", in.device());
  launch->move_rows({.out = launch.write(out),
                     .to = launch.read(to),
                     .out_rows = out.size(dim),
                     .in = launch.read(source),
                     .from = launch.read(from),
                     .in_rows = in.size(dim),
                     .planes = product(in.sizes().slice(0, dim)),
                     .count = (to.defined() ? to : from).numel(),
                     .width = product(in.sizes().slice(dim + 1))});
}

}  // namespace

DenseTensor take_rows(const DenseTensor& x, const DenseTensor& index, int64_t dim) {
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
  move_rows(out, index, x, {}, 0);
  return out;
}

}  // namespace lacuna::dense
