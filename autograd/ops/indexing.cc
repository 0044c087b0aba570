#include "lacuna/autograd/ops/indexing.h"

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/checks.h"
#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/ops/sparse_structure.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/map.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna {

using namespace ops;

namespace {

DenseTensor checked_index(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  check_same_device(op, x.device(), index.dense(op).device());
  return dense::checked_indices(op, "the indices", index.dense(op), x.dim() > 0 ? x.size(dim) : 1);
}

DenseTensor checked_vector(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index) {
  if (index.dense(op).dim() > 0) check_dim(op, "the index", index, 1);
  return checked_index(op, x, dim, index);
}

// The row-major positions in `x` of the elements that gather reads.
DenseTensor gathered_positions(std::string_view op, const Tensor& x, int64_t dim,
                               const Tensor& index) {
  bool fits = index.dense(op).dim() == x.dim();
  for (int64_t d = 0; fits && d < x.dim(); ++d) fits = d == dim || index.size(d) <= x.size(d);
  if (!fits) {
    fail(op, "an index of shape ", index.sizes(), " does not fit shape ", x.sizes(),
         " outside dimension ", dim);
  }
  const DenseTensor chosen = dense::reshape(checked_index(op, x, dim, index), index.sizes());
  const DenseTensor positions = dense::zeros(index.sizes(), kLong, x.device());
  const Dims strides = contiguous_strides(x.sizes());
  for (int64_t d = 0; d < x.dim(); ++d) {
    const DenseTensor along =
        d == dim ? chosen
                 : dense::reshape(dense::arange(index.size(d), 0, 1, kLong, x.device()),
                                  concat(index.size(d), Dims(x.dim() - 1 - d, 1)));
    dense::map_into<fn::AddScaled>(op, positions, positions, along, dense::number(strides[d]));
  }
  return dense::reshape(positions, positions.numel());
}

}  // namespace

Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index) {
  constexpr std::string_view kOp = "index_select";
  dim = existing_dim(kOp, dim, x.value(kOp).sizes());
  const DenseTensor checked = checked_vector(kOp, x, dim, index);
  return x.is_sparse() ? take_sparse(x, dim, checked) : take(x, checked, dim);
}

Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  constexpr std::string_view kOp = "index_add";
  dim = existing_dim(kOp, dim, x.dense(kOp).sizes());
  const DenseTensor checked = checked_vector(kOp, x, dim, index);
  Dims expected = x.sizes().dims();
  expected[dim] = index.numel();
  if (source.dense(kOp).sizes() != expected) {
    fail(kOp, "the source must have shape ", IntArrayRef(expected), ", not ", source.sizes());
  }
  check_same_dtype_and_device(kOp, x, source);
  return x + put_summed(source.transpose(0, dim), checked, x.size(dim)).transpose(0, dim);
}

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  dim = wrap_dim("gather", dim, x.dense("gather").dim());
  const DenseTensor positions = gathered_positions("gather", x, dim, index);
  return shaped(take(x.flatten(), positions), index.sizes());
}

Tensor nonzero(const Tensor& x) {
  const Tensor plain(x.dense("nonzero"));
  if (x.dim() == 0) return x.new_empty({plain.item<bool>() ? 1 : 0, 0}, kLong);
  return plain.to_sparse().indices().t().clone();
}

Tensor Tensor::index_select(int64_t dim, const Tensor& index) const {
  return lacuna::index_select(*this, dim, index);
}
Tensor Tensor::index_add(int64_t dim, const Tensor& index, const Tensor& source) const {
  return lacuna::index_add(*this, dim, index, source);
}
Tensor Tensor::gather(int64_t dim, const Tensor& index) const {
  return lacuna::gather(*this, dim, index);
}
Tensor Tensor::nonzero() const { return lacuna::nonzero(*this); }

}  // namespace lacuna
