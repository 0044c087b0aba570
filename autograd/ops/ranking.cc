#include "lacuna/autograd/ops/ranking.h"

#include <string_view>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/sort.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {
namespace {

Tensor position_of_best(std::string_view op, const Tensor& x, std::optional<int64_t> dim,
                        bool keepdim, bool largest) {
  const internal::ReducedShape shape(op, x, dim ? IntArrayRef(*dim) : IntArrayRef(), keepdim);
  if (shape.count() == 0) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  DenseTensor rows = dim ? dense_of(op, x) : dense::reshape(dense_of(op, x), x.numel());
  if (!largest && x.is_floating_point()) {
    // argmin must pick NaN, but top_k ranks NaN as the largest, so take the largest of the negated
    // values.
    rows = dense::map<fn::Neg>(op, rows);
    largest = true;
  }
  const DenseTensor best = dense::top_k(rows, 1, wrap_dim(op, dim.value_or(0), x.dim()), largest);
  return Tensor(dense::reshape(best, shape.result()));
}

std::tuple<Tensor, Tensor> best_along(std::string_view op, const Tensor& x, int64_t dim,
                                      bool keepdim, bool largest) {
  const Tensor indices = position_of_best(op, x, dim, /*keepdim=*/true, largest);
  const Dims sizes = internal::ReducedShape(op, x, dim, keepdim).result();
  return {internal::shaped(internal::stop_at_masks("gather", gather(x, dim, indices)), sizes),
          internal::shaped(indices, sizes)};
}

}  // namespace

std::tuple<Tensor, Tensor> topk(const Tensor& x, int64_t k, int64_t dim, bool largest) {
  const Traced traced("topk");
  const int64_t size = internal::ReducedShape("topk", x, dim, false).count();
  if (k < 0 || k > size || (x.dim() == 0 && k == 0)) {
    fail("topk", "cannot take ", k, " elements along dimension ", dim, " of shape ", x.sizes());
  }
  const Tensor indices(
      dense::top_k(dense_of("topk", x), k, wrap_dim("topk", dim, x.dim()), largest));
  return {internal::stop_at_masks("gather", gather(x, dim, indices)), indices};
}

Tensor argmax(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return position_of_best("argmax", x, dim, keepdim, /*largest=*/true);
}

Tensor argmin(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return position_of_best("argmin", x, dim, keepdim, /*largest=*/false);
}

std::tuple<Tensor, Tensor> max(const Tensor& x, int64_t dim, bool keepdim) {
  return best_along("max", x, dim, keepdim, /*largest=*/true);
}

std::tuple<Tensor, Tensor> min(const Tensor& x, int64_t dim, bool keepdim) {
  return best_along("min", x, dim, keepdim, /*largest=*/false);
}

std::tuple<Tensor, Tensor> sort(const Tensor& x, int64_t dim, bool descending) {
  const Traced traced("sort");
  const Tensor indices = argsort(x, dim, descending);
  return {internal::stop_at_masks("gather", gather(x, dim, indices)), indices};
}

Tensor argsort(const Tensor& x, int64_t dim, bool descending) {
  const Traced traced("argsort");
  return Tensor(dense::sorted_order(dense_of("sort", x),
                                    wrap_dim("sort", dim, dense_of("sort", x).dim()), descending));
}

std::tuple<Tensor, Tensor> Tensor::topk(int64_t k, int64_t dim, bool largest) const {
  return lacuna::topk(*this, k, dim, largest);
}
Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const {
  return lacuna::argmax(*this, dim, keepdim);
}
Tensor Tensor::argmin(std::optional<int64_t> dim, bool keepdim) const {
  return lacuna::argmin(*this, dim, keepdim);
}

std::tuple<Tensor, Tensor> Tensor::max(int64_t dim, bool keepdim) const {
  return lacuna::max(*this, dim, keepdim);
}
std::tuple<Tensor, Tensor> Tensor::min(int64_t dim, bool keepdim) const {
  return lacuna::min(*this, dim, keepdim);
}
std::tuple<Tensor, Tensor> Tensor::sort(int64_t dim, bool descending) const {
  return lacuna::sort(*this, dim, descending);
}
Tensor Tensor::argsort(int64_t dim, bool descending) const {
  return lacuna::argsort(*this, dim, descending);
}

}  // namespace lacuna
