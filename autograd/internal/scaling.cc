#include "lacuna/autograd/internal/scaling.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::internal {

bool is_known_in_range(const Tensor& magnitudes, double p) {
  if (magnitudes.numel() == 0) return true;
  if (!magnitudes.is_cpu()) return false;
  const double limit = std::exp2((magnitudes.dtype() == kDouble ? 900 : 100) / std::abs(p));
  const DenseTensor all = dense::contiguous(dense_of("norm", magnitudes));
  return visit_floating_dtype(all.dtype(), [&]<class T>(T) {
    return std::ranges::all_of(std::span(all.data<T>(), all.numel()),
                               [&](T x) { return x < limit && x * limit > 1; });
  });
}

Tensor typical_magnitude(const Tensor& x, const ReducedShape& shape, bool largest) {
  if (shape.count() == 0) return unrounded(x.new_ones(shape.kept()));
  const Tensor all = constant("norm", x).abs();
  const Tensor found =
      unrounded(largest ? all.amax(shape.dims(), true) : all.amin(shape.dims(), true));
  return where((found > 0) & found.isfinite(), found, 1);
}

Tensor power_of_two_near(const Tensor& x) {
  const int limit = x.dtype() == kDouble ? 1022 : 126;
  return pow(2, (x.log() / std::numbers::ln2).floor().clamp(-limit, limit));
}

Tensor pivot_of(const Tensor& x, const ReducedShape& shape) {
  if (x.numel() == 0) return unrounded(x.new_zeros(shape.kept()));
  const DenseTensor& all = dense_of("var", x);
  return Tensor(
      dense::clone(all.as_strided(shape.kept(), all.strides().dims()), compute_dtype(x.dtype())));
}

}  // namespace lacuna::internal
