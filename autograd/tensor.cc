#include "lacuna/autograd/tensor.h"

#include "lacuna/engine/modes.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/meta/backend.h"
#include "lacuna/tensor/runtime/device_guard.h"

namespace lacuna {

static_assert(sizeof(Tensor) == sizeof(void*));

int64_t Tensor::size(int64_t dim) const { return sizes()[existing_dim("size", dim, sizes())]; }

IntArrayRef Tensor::strides() const { return dense_of("strides", *this).strides(); }

bool Tensor::is_contiguous() const { return dense_of("is_contiguous", *this).is_contiguous(); }

int64_t Tensor::storage_offset() const {
  return dense_of("storage_offset", *this).storage_offset();
}

const Ref<Storage>& Tensor::storage() const {
  engine::graph_was_bypassed |= requires_grad();
  return dense_of("storage", *this).storage();
}

int64_t Tensor::stride(int64_t dim) const {
  return strides()[existing_dim("stride", dim, sizes())];
}

Scalar Tensor::item() const {
  engine::graph_was_bypassed |= requires_grad();
  return dense::item(is_sparse() && numel() == 1 ? dense_of("item", to_dense())
                                                 : dense_of("item", *this));
}

void* Tensor::data_ptr() const {
  engine::graph_was_bypassed |= requires_grad();
  if (is_meta()) meta::fail_without_data("data_ptr");
  const DeviceGuard guard(device());
  const DenseTensor& dense = dense_of("data_ptr", *this);
  std::byte* start = dense.storage()->data();
  dense.storage()->use(Access::kRead);
  return start ? start + dense.storage_offset() * element_size() : nullptr;
}

Tensor Tensor::detach() const {
  engine::graph_was_bypassed |= requires_grad();
  return Tensor(value_of("detach", *this));
}

void Tensor::set_data(const Tensor& value) const {
  if (!defined() || !is_leaf()) fail("set_data", "the tensor must be a leaf");
  engine::graph_was_bypassed |= value.requires_grad();
  const engine::Value& replacement = value_of("set_data", value);
  if (requires_grad() && !value.is_floating_point())
    fail("set_data", "a tensor that requires a gradient cannot be ", value.dtype());
  replacement.stored().inherit_share(value_of("set_data", *this).stored());
  if (Storage& storage = *replacement.stored().storage(); storage.is_excerpt())
    storage.mark_excerpt(false);
  replace_value(*this, replacement);
  mark_view(*this, value.is_view());
}

Operand::Operand(Scalar number) : number_(DenseTensor::number(number)), tensor_(&number_) {}

}  // namespace lacuna
