#include "lacuna/autograd/ops/reductions.h"

#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/reduce.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// The sum divided by `count`, both in the compute dtype.
Tensor sum_over(const char* op, const Tensor& x, const ReducedShape& shape, int64_t count) {
  const Traced traced(op);
  const DType dtype = x.is_floating_point() ? reduced_dtype(x.dtype()) : kLong;
  if (x.is_sparse()) {
    const Tensor total = reduce_entries(x.to(compute_dtype(dtype)), shape, Reduce::kSum);
    return (count == 1 ? total : total / count).to(dtype);
  }
  const DenseTensor total = dense::sum_of<fn::Copy>(op, shape.dims(), count, dense_of(op, x));
  const auto derivative = [shape, count](Grad g) {
    return shape.expand(count == 1 ? g : g / count);
  };
  return record(op, dense::reshape(dense::cast(total, dtype), shape.result()), wrt(x, derivative));
}

Tensor extreme(const char* op, Fold fold, const Tensor& x, IntArrayRef dims, bool keepdim) {
  const Traced traced(op);
  const ReducedShape shape(op, x, dims, keepdim);
  if (x.is_sparse()) return extreme_with_zeros(op, x, shape, fold);
  const DenseTensor best =
      dense::cast(dense::reduce(op, fold, dense_of(op, x), shape.dims()), x.dtype());
  const auto derivative = [shape](Grad g, Saved x_, Saved y) {
    const Tensor ties = x_ == shape.expand(y);
    const Tensor share =
        unrounded(unmasked(g, y)).reshape(shape.kept()) / ties.sum(shape.dims(), true);
    return ties * share.to(g.dtype());
  };
  return record(op, dense::reshape(best, shape.result()), wrt(x, derivative, x, kResult));
}

// For each element, `factor` times the product of the other elements along `dim`. A pairwise
// product tree needs no division, so zeros are not a special case.
Tensor times_the_others(const Tensor& factor, const Tensor& x, int64_t dim) {
  if (x.size(dim) <= 1) return factor.expand(x.sizes());
  const int64_t half = x.size(dim) / 2;
  const bool is_odd = x.size(dim) % 2 != 0;
  const std::vector<Tensor> parts = x.split_with_sizes({half, half, is_odd}, dim);
  const Tensor pairs = parts[0] * parts[1];
  const std::vector<Tensor> others =
      times_the_others(factor, is_odd ? cat({pairs, parts[2]}, dim) : pairs, dim)
          .split_with_sizes({half, is_odd}, dim);
  return cat({others[0] * parts[1], others[0] * parts[0], others[1]}, dim);
}

// It keeps the dimension, and gives the compute dtype.
Tensor product_along(const Tensor& x, int64_t dim) {
  const auto derivative = [dim](Grad g, Saved x_) {
    return times_the_others(g, x_.to(g.dtype()), dim);
  };
  return record("prod", dense::reduce("prod", Fold::kProduct, dense_of("prod", x), dim),
                wrt(x, derivative, x));
}

// Whether any or all elements are not zero.
Tensor test_elements(std::string_view op, const Tensor& x, IntArrayRef dims, bool keepdim,
                     bool all) {
  const ReducedShape shape(op, x, dims, keepdim);
  if (x.is_sparse() || shape.count() == 0) {
    const Tensor count = shaped(constant(op, x).to(kBool).sum(shape.dims()), shape.result());
    return all ? count == shape.count() : count > 0;
  }
  // Converting to Float keeps which elements are zero, and gets the vectorised loops.
  const Tensor real = constant(op, x).to(x.is_floating_point() ? x.dtype() : kFloat);
  const DenseTensor found = dense::fold_of<fn::NotEqual>(
      op, all ? Fold::kMin : Fold::kMax, shape.dims(), dense_of(op, real), dense::number(0));
  return Tensor(dense::reshape(dense::cast(found, kBool), shape.result()));
}

}  // namespace

Tensor sum(const Tensor& x, IntArrayRef dims, bool keepdim) {
  return sum_over("sum", x, ReducedShape("sum", x, dims, keepdim), 1);
}

Tensor mean(const Tensor& x, IntArrayRef dims, bool keepdim) {
  check_floating("mean", x);
  const ReducedShape shape("mean", x, dims, keepdim);
  return sum_over("mean", x, shape, shape.count());
}

Tensor amax(const Tensor& x, IntArrayRef dims, bool keepdim) {
  return extreme("amax", Fold::kMax, x, dims, keepdim);
}

Tensor amin(const Tensor& x, IntArrayRef dims, bool keepdim) {
  return extreme("amin", Fold::kMin, x, dims, keepdim);
}

Tensor any(const Tensor& x, IntArrayRef dims, bool keepdim) {
  return test_elements("any", x, dims, keepdim, /*all=*/false);
}

Tensor all(const Tensor& x, IntArrayRef dims, bool keepdim) {
  return test_elements("all", x, dims, keepdim, /*all=*/true);
}

Tensor count_nonzero(const Tensor& x, IntArrayRef dims) {
  return sum(constant("count_nonzero", x).to(kBool), dims);
}

Tensor prod(const Tensor& x, IntArrayRef dims, bool keepdim) {
  const Traced traced("prod");
  const ReducedShape shape("prod", x, dims, keepdim);
  Tensor result = dense_of("prod", x).dim() == 0 ? x.to(compute_dtype(x.dtype())).clone() : x;
  for (const int64_t dim : shape.dims()) result = product_along(result, dim);
  return shaped(x.is_floating_point() ? result.to(reduced_dtype(x.dtype())) : result,
                shape.result());
}

Tensor sum_to_size(const Tensor& x, IntArrayRef sizes) {
  if (!broadcasts_to(sizes, value_of("sum_to_size", x).sizes())) {
    fail("sum_to_size", "shape ", sizes, " does not broadcast to ", x.sizes());
  }
  const Dims dims = broadcast_dims(sizes, x.sizes());
  if (dims.empty()) return x;
  const bool only_leading = dims.size() + sizes.size() == x.sizes().size();
  return shaped(sum(x, dims, /*keepdim=*/!only_leading), sizes);
}

Tensor reduce_stored(const Tensor& x, int64_t dim, Reduce reduce) {
  constexpr std::string_view kOp = "reduce_stored";
  const Traced traced(kOp);
  const int64_t sparse_dim = sparse_of(kOp, x).sparsity().dim();
  if (wrap_dim(kOp, dim, x.dim()) >= sparse_dim) {
    fail(kOp, "dimension ", dim, " of shape ", x.sizes(), " is dense; reduce the values instead");
  }
  if (reduce == Reduce::kMean) check_floating(kOp, x);
  if (reduce == Reduce::kSum) return sum(x, dim);
  return reduce_entries(x, ReducedShape(kOp, x, dim, /*keepdim=*/false), reduce);
}

Tensor Tensor::sum(IntArrayRef dims, bool keepdim) const {
  return lacuna::sum(*this, dims, keepdim);
}
Tensor Tensor::mean(IntArrayRef dims, bool keepdim) const {
  return lacuna::mean(*this, dims, keepdim);
}
Tensor Tensor::amax(IntArrayRef dims, bool keepdim) const {
  return lacuna::amax(*this, dims, keepdim);
}
Tensor Tensor::amin(IntArrayRef dims, bool keepdim) const {
  return lacuna::amin(*this, dims, keepdim);
}

Tensor Tensor::any(IntArrayRef dims, bool keepdim) const {
  return lacuna::any(*this, dims, keepdim);
}
Tensor Tensor::all(IntArrayRef dims, bool keepdim) const {
  return lacuna::all(*this, dims, keepdim);
}
Tensor Tensor::prod(IntArrayRef dims, bool keepdim) const {
  return lacuna::prod(*this, dims, keepdim);
}
Tensor Tensor::count_nonzero(IntArrayRef dims) const { return lacuna::count_nonzero(*this, dims); }

}  // namespace lacuna
