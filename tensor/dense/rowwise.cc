#include "lacuna/tensor/dense/rowwise.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"

namespace lacuna::dense {

bool has_rowwise_kernel(const DenseTensor& x, RowFunction function, bool is_ragged) {
  return backend_for(x.device().type()).has_rowwise(function, is_ragged) && x.numel() > 0;
}

DenseTensor apply_rowwise(const Rowwise& rowwise, const DenseTensor& x,
                          const DenseTensor& gradient) {
  const DenseTensor in = contiguous(x);
  const DenseTensor slopes = gradient.defined() ? contiguous(gradient, x.dtype()) : gradient;
  DenseTensor out = in.new_contiguous_twin();
  const bool is_ragged = rowwise.offsets.defined();
  const Launch launch("rowwise", x.device());
  const Input scales = gradient.defined() || !rowwise.scales.defined()
                           ? launch.read(rowwise.scales)
                           : launch.write(rowwise.scales);
  launch->rowwise({.function = rowwise.function,
                   .out = launch.write(out),
                   .in = launch.read(in),
                   .gradient = launch.read(slopes),
                   .segments = is_ragged ? rowwise.offsets.numel() - 1 : x.numel() / rowwise.length,
                   .members = is_ragged ? x.size(0) : x.numel(),
                   .width = is_ragged ? x.numel() / x.size(0) : 1,
                   .offsets = launch.read(rowwise.offsets),
                   .order = launch.read(rowwise.order),
                   .labels = launch.read(rowwise.labels),
                   .scales = {const_cast<std::byte*>(scales.data), scales.dtype},
                   .eps = rowwise.eps});
  return out;
}

}  // namespace lacuna::dense
