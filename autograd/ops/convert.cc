#include "lacuna/autograd/ops/convert.h"

#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna {

using namespace ops;

namespace {

Tensor copy_as(const char* op, const Tensor& x, DType dtype) {
  const engine::Value& value = x.value(op);
  return record({op, kTakesSparseGradients}, value.with_stored(dense::clone(value.stored(), dtype)),
                wrt(x, kHandOn));
}

}  // namespace

Tensor clone(const Tensor& x) { return copy_as("clone", x, x.value("clone").stored().dtype()); }

Tensor Tensor::clone() const { return lacuna::clone(*this); }

Tensor Tensor::contiguous() const {
  return value("contiguous").stored().is_contiguous() ? *this : clone();
}

Tensor Tensor::to(DType dtype) const {
  return value("to").stored().dtype() == dtype ? *this : copy_as("to", *this, dtype);
}

Tensor Tensor::to(Device device) const {
  const Device from = value("to").stored().device();
  const Device target = resolve(device);
  if (from == target) return *this;
  if (is_sparse()) return make_sparse(sparse("to").sparsity().to(target), values().to(target));
  return record({"to", kTakesSparseGradients}, dense::to_device(dense("to"), target),
                wrt(*this, [from](Grad g) { return g.to(from); }));
}

Tensor Tensor::to(const TensorOptions& options) const {
  if (options.requires_grad())
    fail("to", "it cannot set requires_grad; call requires_grad_() after");
  return to(options.device_or(device()), options.dtype_or(dtype()));
}

}  // namespace lacuna
