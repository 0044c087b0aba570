#include "lacuna/autograd/ops/subscripts.h"

#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/selection.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

indexing::TensorIndex::TensorIndex(const char* text) : kind_(Kind::kEllipsis) {
  if (text == nullptr || std::string_view(text) != "...")
    fail("index", "the only text that is a subscript is \"...\"");
}

indexing::TensorIndex::TensorIndex(Tensor tensor)
    : kind_(Kind::kTensor), tensor_(std::move(tensor)) {
  const DType dtype = value_of("index", tensor_).stored().dtype();
  if (dtype != kLong && dtype != kInt && dtype != kBool)
    fail("index", "a tensor among the subscripts must be Long, Int or Bool, not ", dtype);
  if (tensor_.dim() > 0) return;
  kind_ = dtype == kBool ? Kind::kBool : Kind::kInteger;
  number_ = tensor_.item<int64_t>();
}

Tensor index(const Tensor& x, const Subscripts& subscripts) {
  const Traced traced("index");
  return Selection("index", x, subscripts).read(x);
}

Tensor index_put(const Tensor& x, const Subscripts& subscripts, const Operand& values,
                 bool accumulate) {
  const Traced traced("index_put");
  return Selection("index_put", x, subscripts).written(x, *values, accumulate);
}

const Tensor& Tensor::index_put_(const Subscripts& subscripts, const Operand& values,
                                 bool accumulate) const {
  const Traced traced("index_put_");
  if (const Tensor mask = Selection::lone_mask(*this, subscripts);
      mask.defined() && is_number(*values) && !accumulate)
    return masked_fill_(mask, values->item());
  return Selection("index_put_", *this, subscripts).write(*this, *values, accumulate);
}

Tensor Tensor::index(const Subscripts& subscripts) const {
  return lacuna::index(*this, subscripts);
}
Tensor Tensor::index_put(const Subscripts& subscripts, const Operand& values,
                         bool accumulate) const {
  return lacuna::index_put(*this, subscripts, values, accumulate);
}

}  // namespace lacuna
