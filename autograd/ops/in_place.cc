#include "lacuna/autograd/ops/in_place.h"

#include <array>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/writes.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/engine/addend.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna {

using namespace internal;

namespace {

template <class F, class... Numbers>
const Tensor& write(std::string_view op, const Tensor& self, const Tensor& other,
                    const Numbers&... numbers) {
  const DenseTensor& out = dense_of(op, self);
  const DenseTensor source = apart_from(out, dense_of(op, other));
  const DType promoted = dense::result_type(std::array{&out, &source, &numbers...});
  check_castable(op, F::kKind == fn::Kind::kFloating ? promote_types(promoted, kHalf) : promoted,
                 self);
  if (!source.is_number()) check_same_device(op, out.device(), source.device());
  if (!broadcasts_to(source.sizes(), out.sizes())) {
    fail(op, "shape ", source.sizes(), " does not broadcast to the destination's ", out.sizes());
  }
  if (engine::detects_anomalies) {
    engine::check_for_anomaly(op, dense::map<F>(op, out, source, numbers...),
                              std::array{self, other});
  }
  dense::map_into<F>(op, begin_write(op, self), out, source, numbers...);
  return self;
}

// Adds a sparse tensor to a dense one in time proportional to its entries, which a hand-written
// optimizer needs. Returns false if this fast path does not apply.
bool try_scatter(std::string_view op, const Tensor& self, const Tensor& other, Scalar alpha) {
  if (self.is_sparse() || !other.is_sparse() || is_recorded(self, other) ||
      !dense_of(op, self).is_contiguous() || other.sizes() != self.sizes()) {
    return false;
  }
  check_same_device(op, self.device(), other.device());
  const Tensor scaled = other * alpha;
  check_castable(op, scaled.dtype(), self);
  const engine::Addend addend(value_of(op, self), value_of(op, scaled.to(self.dtype())));
  begin_write(op, self);
  addend.add_into(value_of(op, self));
  return true;
}

// Broadcasts and converts `source` to be the new value of `self`. The old value is recorded as an
// input with zero gradient.
Tensor replacement(const char* op, const Tensor& self, const Tensor& source) {
  const Tensor fitted = source.to(self.dtype()).expand(self.sizes());
  const engine::Value& value = value_of(op, fitted);
  return record(op, value.with_stored(dense::clone(value.stored())), wrt(fitted, kHandOn),
                wrt(self, [](Grad) { return Tensor(); }));
}

}  // namespace

const Tensor& Tensor::add_(const Operand& other, Scalar alpha) const {
  if (try_scatter("add_", *this, *other, alpha)) return *this;
  if (!is_direct(*this, *other)) return assign("add_", *this, add(other, alpha));
  if (alpha.to<double>() == 1) return write<fn::Add>("add_", *this, *other);
  return write<fn::AddScaled>("add_", *this, *other, dense::number(alpha));
}

const Tensor& Tensor::sub_(const Operand& other, Scalar alpha) const {
  if (try_scatter("sub_", *this, *other, -alpha)) return *this;
  if (!is_direct(*this, *other)) return assign("sub_", *this, sub(other, alpha));
  return write<fn::AddScaled>("sub_", *this, *other, dense::number(-alpha));
}

const Tensor& Tensor::mul_(const Operand& other) const {
  if (!is_direct(*this, *other)) return assign("mul_", *this, mul(other));
  return write<fn::Mul>("mul_", *this, *other);
}

const Tensor& Tensor::div_(const Operand& other) const {
  if (!is_direct(*this, *other)) return assign("div_", *this, div(other));
  return write<fn::Div>("div_", *this, *other);
}

const Tensor& Tensor::masked_fill_(const Tensor& mask, Scalar value) const {
  constexpr std::string_view kOp = "masked_fill_";
  if (!is_direct(*this, mask)) return assign(kOp, *this, masked_fill(mask, value));
  const DenseTensor& out = dense_of(kOp, *this);
  const DenseTensor filler = dense_of(kOp, mask_filler(kOp, *this, mask, value));
  const DenseTensor chosen = apart_from(out, dense_of(kOp, mask));
  dense::map_into<fn::Where>(kOp, begin_write(kOp, *this), chosen, filler, out);
  return *this;
}

const Tensor& Tensor::clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return assign("clamp_", *this, clamp(min, max));
}

const Tensor& Tensor::copy_(const Tensor& source) const {
  constexpr const char* kOp = "copy_";
  if (!broadcasts_to(value_of(kOp, source).sizes(), value_of(kOp, *this).sizes())) {
    fail(kOp, "shape ", source.sizes(), " does not broadcast to the destination's ", sizes());
  }
  check_numbers_fit(kOp, dtype(), source);
  if (is_sparse() && is_number(source)) {
    if (source.item<bool>()) fail_would_fill(kOp, *this);
    return zero_();
  }
  if (!is_direct(*this, source))
    return assign(kOp, *this, replacement(kOp, *this, source.to(device())));
  const DenseTensor from =
      is_number(source) ? dense_of(kOp, source) : dense_of(kOp, source.to(device()));
  dense::copy_into(begin_write(kOp, *this), apart_from(dense_of(kOp, *this), from));
  return *this;
}

const Tensor& Tensor::fill_(const Operand& value) const {
  if (is_sparse() && !(is_number(*value) && !value->item<bool>())) fail_would_fill("fill_", *this);
  check_dim("fill_", "the value", *value, 0);
  check_numbers_fit("fill_", dtype(), *value);
  return copy_(*value);
}

const Tensor& Tensor::zero_() const {
  const DenseTensor& stored = value_of("zero_", *this).stored();
  return is_sparse() ? copy_(with_values(new_zeros(stored.sizes()))) : fill_(0);
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator,readability-make-member-function-const)
const Tensor& Tensor::operator=(const Operand& source) && {
  const Storage& storage = *value_of("operator=", *this).stored().storage();
  check_not_excerpt("operator=", *this);
  if (use_count() == 1 && storage.viewers() == 1 && !storage.is_borrowed())
    fail("operator=", "this temporary tensor is a copy, not a view, so the write would be lost");
  return copy_(*source);
}

}  // namespace lacuna
