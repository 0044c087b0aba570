#include "lacuna/autograd/internal/summed_products.h"

#include <array>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"

namespace lacuna::internal {

Tensor sum_of_products(const Tensor& a, const Tensor& b, IntArrayRef dims) {
  if (dims.empty()) return weigh(a, b);
  if (is_recorded(a, b)) return weigh(unrounded(a), unrounded(b)).sum(dims, true);
  const DenseTensor& left = dense_of("mul", a);
  const DenseTensor& right = dense_of("mul", b);
  return Tensor(dense::cast(dense::sum_of<fn::Weigh>("mul", dims, 1, left, right),
                            dense::result_type(std::array{&left, &right})));
}

Tensor product_summed_to(const Tensor& a, const Tensor& b, IntArrayRef sizes) {
  return a.is_sparse() ? weigh(unrounded(a), b)
                       : shaped(sum_of_products(a, b, broadcast_dims(sizes, a.sizes())), sizes);
}

}  // namespace lacuna::internal
