#include "lacuna/autograd/ops/ranking.h"

#include <string_view>

#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/internal/sparse_ranking.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/sort.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

ReducedShape shape_to_choose_from(std::string_view op, const Tensor& x, IntArrayRef dims,
                                  bool keepdim) {
  ReducedShape shape(op, x, dims, keepdim);
  if (shape.count() == 0) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  return shape;
}

Tensor position_of_best(std::string_view op, const Tensor& x, std::optional<int64_t> dim,
                        bool keepdim, bool largest) {
  const Traced traced(op);
  const ReducedShape shape =
      shape_to_choose_from(op, x, dim ? IntArrayRef(*dim) : IntArrayRef(), keepdim);
  Tensor rows = dim ? constant(op, x) : constant(op, x).flatten();
  if (!largest && x.is_floating_point()) {
    // argmin must pick NaN, but top_k ranks NaN as the largest, so take the largest of the negated
    // values.
    rows = rows.neg();
    largest = true;
  }
  const int64_t along = wrap_dim(op, dim.value_or(0), x.dim());
  const Tensor best = x.is_sparse() ? std::get<1>(sparse_top_k(rows, 1, along, largest))
                                    : Tensor(dense::top_k(dense_of(op, rows), 1, along, largest));
  return shaped(best, shape.result());
}

// The elements at `indices`, which have one index along `dim` for each of the other positions.
Tensor chosen_elements(const Tensor& x, int64_t dim, const Tensor& indices) {
  if (!x.is_sparse()) return gather(x, dim, indices);
  const Tensor all = with_sparse_dim("max", x, x.dim());
  const Tensor own(sparse_of("max", all).sparsity().coordinate(dim));
  return all.with_values(where(own == at_entries_of(all, indices), all.values(), 0)).sum(dim, true);
}

std::tuple<Tensor, Tensor> with_elements(std::string_view op, const Tensor& x, int64_t dim,
                                         bool keepdim, const Tensor& indices) {
  const Dims sizes = ReducedShape(op, x, dim, keepdim).result();
  const Tensor elements = chosen_elements(x, wrap_dim(op, dim, x.dim()), indices);
  return {shaped(stop_at_masks("gather", elements.to(x.dtype())), sizes), shaped(indices, sizes)};
}

// The positions of the elements of a rank along `dim`, which stays with size 1.
Tensor position_of_rank(std::string_view op, const Tensor& x, int64_t dim, int64_t rank) {
  return Tensor(dense::kth_smallest(dense_of(op, x), rank + 1, wrap_dim(op, dim, x.dim())));
}

}  // namespace

std::tuple<Tensor, Tensor> topk(const Tensor& x, int64_t k, int64_t dim, bool largest) {
  const Traced traced("topk");
  const int64_t size = ReducedShape("topk", x, dim, false).count();
  if (k < 0 || k > size || (x.dim() == 0 && k == 0)) {
    fail("topk", "cannot take ", k, " elements along dimension ", dim, " of shape ", x.sizes());
  }
  if (x.is_sparse()) {
    const auto [values, places] = sparse_top_k(x, k, wrap_dim("topk", dim, x.dim()), largest);
    return {stop_at_masks("gather", values), places};
  }
  const Tensor indices(
      dense::top_k(dense_of("topk", x), k, wrap_dim("topk", dim, x.dim()), largest));
  return {stop_at_masks("gather", gather(x, dim, indices)), indices};
}

Tensor argmax(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return position_of_best("argmax", x, dim, keepdim, /*largest=*/true);
}

Tensor argmin(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  return position_of_best("argmin", x, dim, keepdim, /*largest=*/false);
}

std::tuple<Tensor, Tensor> max(const Tensor& x, int64_t dim, bool keepdim) {
  return with_elements("max", x, dim, keepdim,
                       position_of_best("max", x, dim, /*keepdim=*/true, /*largest=*/true));
}

std::tuple<Tensor, Tensor> min(const Tensor& x, int64_t dim, bool keepdim) {
  return with_elements("min", x, dim, keepdim,
                       position_of_best("min", x, dim, /*keepdim=*/true, /*largest=*/false));
}

std::tuple<Tensor, Tensor> kthvalue(const Tensor& x, int64_t k, int64_t dim, bool keepdim) {
  constexpr std::string_view kOp = "kthvalue";
  const Traced traced(kOp);
  if (k < 1 || k > ReducedShape(kOp, x, dim, keepdim).count())
    fail(kOp, "there is no element number ", k, " along dimension ", dim, " of shape ", x.sizes());
  return with_elements(kOp, x, dim, keepdim, position_of_rank(kOp, x, dim, k - 1));
}

std::tuple<Tensor, Tensor> median(const Tensor& x, int64_t dim, bool keepdim) {
  constexpr std::string_view kOp = "median";
  const Traced traced(kOp);
  const int64_t count = shape_to_choose_from(kOp, x, dim, keepdim).count();
  const Tensor middle = position_of_rank(kOp, x, dim, (count - 1) / 2);
  const auto [largest, place] = max(constant(kOp, x), dim, /*keepdim=*/true);
  return with_elements(kOp, x, dim, keepdim, where(largest.isnan(), place, middle));
}

Tensor median(const Tensor& x) {
  const Tensor middle = std::get<0>(median(Tensor(dense_of("median", x)).flatten(), 0));
  const auto derivative = [](Grad g, Saved x_, Saved y) {
    const Tensor ties = (x_ == y) | x_.isnan();
    return where(ties, unrounded(unmasked(g, y)) / ties.sum(), 0);
  };
  return record("median", dense_of("median", middle), wrt(x, derivative, x, kResult));
}

std::tuple<Tensor, Tensor> sort(const Tensor& x, int64_t dim, bool descending) {
  const Traced traced("sort");
  const Tensor indices = argsort(x, dim, descending);
  return {stop_at_masks("gather", gather(x, dim, indices)), indices};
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
std::tuple<Tensor, Tensor> Tensor::kthvalue(int64_t k, int64_t dim, bool keepdim) const {
  return lacuna::kthvalue(*this, k, dim, keepdim);
}
std::tuple<Tensor, Tensor> Tensor::median(int64_t dim, bool keepdim) const {
  return lacuna::median(*this, dim, keepdim);
}
Tensor Tensor::median() const { return lacuna::median(*this); }

}  // namespace lacuna
