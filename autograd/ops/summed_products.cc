#include "lacuna/autograd/ops/summed_products.h"

#include <array>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/masks.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/reduced_shape.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/map_reduce.h"

namespace lacuna::ops {

Tensor sum_of_products(const Tensor& a, const Tensor& b, IntArrayRef dims) {
  if (dims.empty()) return weigh(a, b);
  if (is_recorded(a, b)) return weigh(unrounded(a), unrounded(b)).sum(dims, true);
  const DenseTensor& left = a.dense("mul");
  const DenseTensor& right = b.dense("mul");
  return Tensor(dense::cast(dense::sum_of<fn::Weigh>("mul", dims, 1, left, right),
                            dense::result_type(std::array{&left, &right})));
}

Tensor product_summed_to(const Tensor& a, const Tensor& b, IntArrayRef sizes) {
  return a.is_sparse() ? weigh(unrounded(a), b)
                       : shaped(sum_of_products(a, b, broadcast_dims(sizes, a.sizes())), sizes);
}

}  // namespace lacuna::ops
