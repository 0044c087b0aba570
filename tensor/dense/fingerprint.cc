#include "lacuna/tensor/dense/fingerprint.h"

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/reduce.h"

namespace lacuna::dense {

DenseTensor fingerprint(const DenseTensor& x) {
  const DenseTensor elements = contiguous(x);
  const Launch launch("fingerprint", x.device());
  fn::HashWords kernel = {nullptr, launch.read(elements).data, x.numel() * element_size(x.dtype())};
  const DenseTensor sums =
      DenseTensor::empty(ceil_div(kernel.bytes, 8 * kernel.run), kLong, x.device());
  kernel.out = launch.write(sums).as<int64_t>();
  if (sums.numel() > 0) launch->for_each(sums.numel(), kernel);
  return reduce("fingerprint", Fold::kSum, sums, 0);
}

}  // namespace lacuna::dense
