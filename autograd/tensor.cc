#include "lacuna/autograd/tensor.h"

#include "lacuna/engine/grad_mode.h"
#include "lacuna/tensor/device_guard.h"
#include "lacuna/tensor/meta/backend.h"
#include "lacuna/tensor/ops/copy.h"

namespace lacuna {

static_assert(sizeof(Tensor) == sizeof(void*));

int64_t Tensor::size(int64_t dim) const { return sizes()[existing_dim("size", dim, sizes())]; }

int64_t Tensor::stride(int64_t dim) const {
  return strides()[existing_dim("stride", dim, sizes())];
}

Scalar Tensor::item() const {
  engine::graph_was_bypassed |= requires_grad();
  return dense::item(is_sparse() && numel() == 1 ? to_dense().dense("item") : dense("item"));
}

void* Tensor::data_ptr() const {
  engine::graph_was_bypassed |= requires_grad();
  if (is_meta()) meta::fail_without_data("data_ptr");
  const DeviceGuard guard(device());
  dense("data_ptr").storage()->use(Access::kRead);
  return dense("data_ptr").data();
}

Tensor Tensor::detach() const {
  engine::graph_was_bypassed |= requires_grad();
  return Tensor(value("detach"));
}

void Tensor::set_data(const Tensor& value) const {
  if (!defined() || !is_leaf()) fail("set_data", "the tensor must be a leaf");
  const engine::Value& replacement = value.value("set_data", engine::Reader::kProgram);
  if (requires_grad() && !value.is_floating_point())
    fail("set_data", "a tensor that requires a gradient cannot be ", value.dtype());
  replacement.stored().inherit_share(this->value("set_data").stored());
  if (Storage& storage = *replacement.stored().storage(); storage.is_excerpt())
    storage.mark_excerpt(false);
  replace_value(replacement);
  mark_view(value.is_view());
}

}  // namespace lacuna
