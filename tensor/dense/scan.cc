#include "lacuna/tensor/dense/scan.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"

namespace lacuna::dense {

DenseTensor running_sums(const DenseTensor& x, int64_t dim, bool reversed) {
  if (x.numel() <= 1) return clone(x, compute_dtype(x.dtype()));
  const DenseTensor in = contiguous(x, compute_dtype(x.dtype()));
  DenseTensor out = in.new_empty(x.sizes());
  const Launch launch("cumsum", x.device());
  visit_compute_dtype(x.dtype(), [&]<class T>(T) {
    using Scan = fn::ScanPiece<T>;
    using Total = Scan::Total;
    const int64_t inner = product(x.sizes().slice(dim + 1));
    // The scan is blocked: it sums each chunk, scans those totals, and then scans each chunk from
    // its carry. A CPU is fastest on long contiguous chunks, and a GPU needs many short ones.
    const int64_t piece = x.device().is_cpu() && inner == 1 ? 4096 : 64;
    Dims pieces = x.sizes().dims();
    pieces[dim] = ceil_div(x.size(dim), piece);
    Scan scan = {nullptr,     nullptr, launch.read(in).as<T>(),     nullptr,
                 x.size(dim), inner,   smaller(piece, x.size(dim)), reversed};
    DenseTensor carries;
    if (pieces[dim] > 1) {
      const DenseTensor totals = DenseTensor::empty(pieces, kDTypeOf<Total>, x.device());
      scan.totals = launch.write(totals).as<Total>();
      launch->for_each(totals.numel(), scan);
      carries = running_sums(totals, dim);
    }
    scan.out = launch.write(out).as<T>();
    scan.totals = nullptr;
    scan.carries = launch.read(carries).as<Total>();
    launch->for_each(product(pieces), scan);
  });
  return out;
}

}  // namespace lacuna::dense
