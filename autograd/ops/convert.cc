#include "lacuna/autograd/ops/convert.h"

#include <array>
#include <utility>

#include "lacuna/autograd/ops/primitives.h"
#include "lacuna/autograd/record.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna {

using namespace ops;

namespace {

Tensor copy_to(const char* op, DenseTensor destination, const Tensor& x) {
  const engine::Value& value = x.value(op);
  dense::copy_into(destination, value.stored());
  return record({op, kTakesSparseGradients}, value.with_stored(std::move(destination)),
                wrt(x, kHandOn));
}

}  // namespace

Tensor clone(const Tensor& x) {
  const DenseTensor& stored = x.value("clone").stored();
  return copy_to("clone", stored.new_empty(stored.sizes()), x);
}

Tensor Tensor::clone() const { return lacuna::clone(*this); }

Tensor Tensor::contiguous() const {
  return value("contiguous").stored().is_contiguous() ? *this : clone();
}

Tensor Tensor::to(DType dtype) const {
  const DenseTensor& stored = value("to").stored();
  if (stored.dtype() == dtype) return *this;
  return copy_to(
      "to", dense::empty_like_inputs(stored.sizes(), dtype, device(), std::array{&stored}), *this);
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
