#include "lacuna/tensor/dense/scan.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"

namespace lacuna::dense {

DenseTensor scan(const DenseTensor& terms, const DenseTensor& factors, int64_t dim, bool reversed) {
  const DenseTensor& x = terms.defined() ? terms : factors;
  const DType dtype = compute_dtype(x.dtype());
  if (x.numel() <= 1) return clone(x, dtype);
  const DenseTensor added = terms.defined() ? contiguous(terms, dtype) : terms;
  const DenseTensor multiplied = factors.defined() ? contiguous(factors, dtype) : factors;
  DenseTensor out = DenseTensor::empty(x.sizes(), dtype, x.device());
  const Launch launch("scan", x.device());
  visit_compute_dtype(dtype, [&]<class T>(T) {
    using Total = fn::ScanPiece<T>::Total;
    const int64_t inner = product(x.sizes().slice(dim + 1));
    // The scan is blocked: it reduces each piece, scans those totals, and then scans each piece
    // from its carry. A CPU is fastest on long contiguous pieces, and a GPU needs many short ones.
    const int64_t piece = x.device().is_cpu() ? larger(4096 / inner, 64) : 64;
    Dims pieces = x.sizes().dims();
    pieces[dim] = ceil_div(x.size(dim), piece);
    fn::ScanPiece<T> kernel = {launch.read(added).as<T>(),
                               launch.read(multiplied).as<T>(),
                               x.size(dim),
                               inner,
                               smaller(piece, x.size(dim)),
                               reversed};
    DenseTensor carries;
    if (pieces[dim] > 1) {
      fn::ScanPiece<T> reduction = kernel;
      const auto new_output = [&](bool is_wanted, Total*& pointer) {
        if (!is_wanted) return DenseTensor();
        DenseTensor made = DenseTensor::empty(pieces, kDTypeOf<Total>, x.device());
        pointer = launch.write(made).as<Total>();
        return made;
      };
      const DenseTensor totals = new_output(terms.defined(), reduction.totals);
      const DenseTensor products = new_output(factors.defined(), reduction.products);
      launch->for_each(product(pieces), reduction);
      carries = scan(totals, products, dim);
    }
    kernel.out = launch.write(out).as<T>();
    kernel.carries = launch.read(carries).as<Total>();
    launch->for_each(product(pieces), kernel);
  });
  return out;
}

}  // namespace lacuna::dense
