#include "lacuna/autograd/internal/record.h"

#include "lacuna/autograd/ops/reductions.h"

namespace lacuna::internal {

Tensor fit_to_input(Tensor grad, const engine::OutputSpec& input) {
  if (!grad.defined()) return grad;
  if (grad.sizes() != input.sizes) grad = sum_to_size(grad, input.sizes);
  if (grad.dtype() != input.dtype) grad = grad.to(input.dtype);
  return grad;
}

}  // namespace lacuna::internal
