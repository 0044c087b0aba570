#include "lacuna/autograd/ops/bitwise.h"

#include <array>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_arithmetic.h"
#include "lacuna/autograd/ops/compare.h"

namespace lacuna {

using namespace internal;

namespace {

// Whether the result is zero wherever the first operand is.
template <class F>
constexpr bool kKeepsZero = !std::same_as<F, fn::BitOr> && !std::same_as<F, fn::BitXor>;

template <class F>
Tensor on_bits(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.is_sparse() || b.is_sparse()) {
    const auto combine = [op](const Tensor& x, const Tensor& y) { return on_bits<F>(op, x, y); };
    return kKeepsZero<F> && !b.is_sparse() ? on_pattern(op, a, b, combine)
                                           : combine_entries(op, a, b, combine);
  }
  const DType dtype = dense::result_type(std::array{&dense_of(op, a), &dense_of(op, b)});
  if (is_floating_point(dtype)) fail(op, "expected integers or Bool, but got ", dtype);
  check_numbers_fit(op, dtype, a, b);
  if (dtype == kBool) {
    if constexpr (std::same_as<F, fn::BitAnd>) return Tensor(map<fn::Minimum>(op, a, b));
    if constexpr (std::same_as<F, fn::BitOr>) return Tensor(map<fn::Maximum>(op, a, b));
    if constexpr (std::same_as<F, fn::BitXor>) return Tensor(map<fn::NotEqual>(op, a, b));
  }
  return Tensor(map<F>(op, a, b));
}

}  // namespace

Tensor bitwise_and(const Operand& a, const Operand& b) {
  return b->is_sparse() && !a->is_sparse() ? bitwise_and(b, a)
                                           : on_bits<fn::BitAnd>("bitwise_and", *a, *b);
}

Tensor bitwise_or(const Operand& a, const Operand& b) {
  return on_bits<fn::BitOr>("bitwise_or", *a, *b);
}

Tensor bitwise_xor(const Operand& a, const Operand& b) {
  return on_bits<fn::BitXor>("bitwise_xor", *a, *b);
}

Tensor bitwise_left_shift(const Operand& a, const Operand& b) {
  return on_bits<fn::ShiftLeft>("bitwise_left_shift", *a, *b);
}

Tensor bitwise_right_shift(const Operand& a, const Operand& b) {
  return on_bits<fn::ShiftRight>("bitwise_right_shift", *a, *b);
}

Tensor bitwise_not(const Tensor& x) {
  constexpr std::string_view kOp = "bitwise_not";
  if (x.is_sparse()) fail_would_fill(kOp, x);
  const DType dtype = dense_of(kOp, x).dtype();
  if (dtype == kBool) return logical_not(x);
  return on_bits<fn::BitXor>(kOp, x, *Operand(dtype == kByte ? UINT8_MAX : -1));
}

Tensor Tensor::bitwise_and(const Operand& other) const { return lacuna::bitwise_and(*this, other); }
Tensor Tensor::bitwise_or(const Operand& other) const { return lacuna::bitwise_or(*this, other); }
Tensor Tensor::bitwise_xor(const Operand& other) const { return lacuna::bitwise_xor(*this, other); }
Tensor Tensor::bitwise_left_shift(const Operand& other) const {
  return lacuna::bitwise_left_shift(*this, other);
}
Tensor Tensor::bitwise_right_shift(const Operand& other) const {
  return lacuna::bitwise_right_shift(*this, other);
}
Tensor Tensor::bitwise_not() const { return lacuna::bitwise_not(*this); }

}  // namespace lacuna
