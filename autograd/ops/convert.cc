#include "lacuna/autograd/ops/convert.h"

#include <array>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/tensor/dense/copy.h"

namespace lacuna {

using namespace internal;

namespace {

Tensor copy_to(const char* op, DenseTensor destination, const Tensor& x) {
  const engine::Value& value = value_of(op, x);
  dense::copy_into(destination, value.stored());
  return record({op, kTakesSparseGradients}, value.with_stored(std::move(destination)),
                wrt(x, kHandOn));
}

}  // namespace

Tensor clone(const Tensor& x) {
  const DenseTensor& stored = value_of("clone", x).stored();
  return copy_to("clone", stored.new_empty(stored.sizes()), x);
}

Tensor Tensor::clone() const { return lacuna::clone(*this); }

Tensor Tensor::contiguous() const {
  return value_of("contiguous", *this).stored().is_contiguous() ? *this : clone();
}

Tensor Tensor::to(DType dtype) const {
  const DenseTensor& stored = value_of("to", *this).stored();
  if (stored.dtype() == dtype) return *this;
  return copy_to(
      "to", dense::empty_like_inputs(stored.sizes(), dtype, device(), std::array{&stored}), *this);
}

Tensor Tensor::to(Device device) const {
  const Device from = value_of("to", *this).stored().device();
  const Device target = resolve(device);
  if (from == target) return *this;
  if (is_sparse())
    return make_sparse(sparse_of("to", *this).sparsity().to(target), values().to(target));
  return record({"to", kTakesSparseGradients}, dense::to_device(dense_of("to", *this), target),
                wrt(*this, [from](Grad g) { return g.to(from); }));
}

Tensor Tensor::to(const TensorOptions& options) const {
  if (options.requires_grad())
    fail("to", "it cannot set requires_grad; call requires_grad_() after");
  return to(options.device_or(device()), options.dtype_or(dtype()));
}

}  // namespace lacuna
