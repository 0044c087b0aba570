#include "lacuna/autograd/ops/division.h"

#include <array>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_arithmetic.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/tensor/dense/indices.h"

namespace lacuna {

using namespace internal;

namespace {

// Divides reals with the functor Real, and integers with Whole. `derivatives` records a dense
// result.
template <class Real, class Whole, class Derivatives>
Tensor divide(const char* op, const Tensor& a, const Tensor& b, const Derivatives& derivatives) {
  if (b.is_sparse()) fail_would_fill(op, b);
  if (a.is_sparse()) {
    return on_pattern(op, a, b, [&](const Tensor& x, const Tensor& y) {
      return divide<Real, Whole>(op, x, y, derivatives);
    });
  }
  const DType dtype = dense::result_type(std::array{&dense_of(op, a), &dense_of(op, b)});
  if (is_floating_point(dtype)) return derivatives(op, map<Real>(op, a, b), a, b);
  if (dtype == kBool) fail(op, "Bool tensors cannot be divided with a remainder");
  check_numbers_fit(op, dtype, a, b);
  dense::check_none(op, "integers cannot be divided by zero", map<fn::Equal>(op, b, *Operand(0)));
  return Tensor(map<Whole>(op, a, b));
}

// The rest is a - q·b, where the whole number q, which Quotient gives, is constant between the
// jumps.
template <class Quotient>
Tensor record_rest(const char* op, DenseTensor rest, const Tensor& a, const Tensor& b) {
  const auto by_divisor = [op](Grad g, Saved x, Saved y) {
    return -g * Tensor(map<Quotient>(op, unrounded(x), unrounded(y)));
  };
  return record(op, std::move(rest), wrt(a, kHandOn), wrt(b, by_divisor, a, b));
}

Tensor record_steps(const char* op, DenseTensor whole, const Tensor& a, const Tensor& b) {
  return record(op, std::move(whole), wrt(a, kFlat), wrt(b, kFlat));
}

}  // namespace

Tensor remainder(const Operand& a, const Operand& b) {
  return divide<fn::Remainder, fn::Remainder>("remainder", *a, *b, record_rest<fn::FloorDivide>);
}

Tensor fmod(const Operand& a, const Operand& b) {
  return divide<fn::Fmod, fn::Fmod>("fmod", *a, *b, record_rest<fn::TruncDivide>);
}

Tensor floor_divide(const Operand& a, const Operand& b) {
  return divide<fn::FloorDivide, fn::FloorQuotient>("floor_divide", *a, *b, record_steps);
}

Tensor div(const Operand& a, const Operand& b, std::string_view rounding_mode) {
  if (rounding_mode == "floor") return floor_divide(a, b);
  if (rounding_mode != "trunc")
    fail("div", "the rounding mode must be floor or trunc, not ", rounding_mode);
  return divide<fn::TruncDivide, fn::Quotient>("div", *a, *b, record_steps);
}

Tensor Tensor::remainder(const Operand& other) const { return lacuna::remainder(*this, other); }
Tensor Tensor::fmod(const Operand& other) const { return lacuna::fmod(*this, other); }
Tensor Tensor::floor_divide(const Operand& other) const {
  return lacuna::floor_divide(*this, other);
}
Tensor Tensor::div(const Operand& other, std::string_view rounding_mode) const {
  return lacuna::div(*this, other, rounding_mode);
}

}  // namespace lacuna
