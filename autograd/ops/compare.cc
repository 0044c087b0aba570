#include "lacuna/autograd/ops/compare.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_arithmetic.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"

namespace lacuna {

using namespace internal;

namespace {

template <class F>
Tensor compare(std::string_view op, const Operand& a, const Operand& b) {
  if (!a->is_sparse() && !b->is_sparse()) return Tensor(map<F>(op, *a, *b));
  return combine_entries(op, constant(op, *a), constant(op, *b),
                         [op](const Tensor& x, const Tensor& y) { return compare<F>(op, x, y); });
}

Tensor truth(std::string_view op, const Tensor& x) { return constant(op, x).to(kBool); }

const Tensor& checked_bool(std::string_view op, const Tensor& x) {
  if (dense_of(op, x).dtype() != kBool) fail(op, "expected a Bool tensor, but got ", x.dtype());
  return x;
}

// Dense tensors of the elements in which two tensors can differ, outside the graph.
std::pair<Tensor, Tensor> comparable(std::string_view op, const Tensor& a, const Tensor& b) {
  const Tensor left(value_of(op, a));
  const Tensor right(value_of(op, b));
  if (!a.is_sparse() || !b.is_sparse()) return {left.to_dense(), right.to_dense()};
  const Tensor either = ones_like(a, kBool) + ones_like(b, kBool);
  return {left.expand(either.sizes()).sparse_mask(either).values(),
          right.expand(either.sizes()).sparse_mask(either).values()};
}

}  // namespace

Tensor eq(const Operand& a, const Operand& b) { return compare<fn::Equal>("eq", a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare<fn::NotEqual>("ne", a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare<fn::Less>("lt", a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare<fn::LessEqual>("le", a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare<fn::Less>("gt", b, a); }
Tensor ge(const Operand& a, const Operand& b) { return compare<fn::LessEqual>("ge", b, a); }

Tensor logical_and(const Tensor& a, const Tensor& b) {
  constexpr std::string_view kOp = "logical_and";
  return compare<fn::Minimum>(kOp, truth(kOp, a), truth(kOp, b));
}

Tensor logical_or(const Tensor& a, const Tensor& b) {
  constexpr std::string_view kOp = "logical_or";
  return compare<fn::Maximum>(kOp, truth(kOp, a), truth(kOp, b));
}

Tensor logical_xor(const Tensor& a, const Tensor& b) {
  constexpr std::string_view kOp = "logical_xor";
  return compare<fn::NotEqual>(kOp, truth(kOp, a), truth(kOp, b));
}

Tensor logical_not(const Tensor& x) { return compare<fn::Equal>("logical_not", x, 0); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  DenseTensor merged = map<fn::Where>("where", checked_bool("where", condition), *a, *b);
  check_numbers_fit("where", merged.dtype(), *a, *b);
  return record("where", std::move(merged),
                wrt(
                    *a, [](Grad g, Saved chosen) { return where(chosen, g, 0); }, condition),
                wrt(*b, [](Grad g, Saved chosen) { return where(chosen, 0, g); }, condition));
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, Scalar value) {
  constexpr std::string_view kOp = "masked_fill";
  const Tensor filler = mask_filler(kOp, x, mask, value);
  if (!x.is_sparse()) return where(mask, filler, x);
  if (value.to<bool>()) fail_would_fill(kOp, x);
  return x.with_values(where(at_entries_of(x, mask), filler, x.values()));
}

Tensor isnan(const Tensor& x) {
  return x.is_sparse() ? x.with_values(isnan(x.values())) : compare<fn::NotEqual>("isnan", x, x);
}

Tensor isinf(const Tensor& x) {
  return x.is_sparse() ? x.with_values(isinf(x.values())) : constant("isinf", x).abs() == HUGE_VAL;
}

Tensor isfinite(const Tensor& x) { return constant("isfinite", x).abs() < HUGE_VAL; }

bool equal(const Tensor& a, const Tensor& b) {
  if (value_of("equal", a).sizes() != value_of("equal", b).sizes()) return false;
  const auto [left, right] = comparable("equal", a, b);
  return compare<fn::Equal>("equal", left, right).all().item<bool>();
}

Tensor isclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan) {
  const Tensor x = Tensor(dense_of("isclose", a)).to(kDouble);
  const Tensor y = Tensor(dense_of("isclose", b)).to(kDouble);
  const Tensor gap = Tensor(map<fn::Sub>("isclose", x, y)).abs();
  const Tensor close = (x == y) | ((gap <= atol + rtol * y.abs()) & (gap < HUGE_VAL));
  return equal_nan ? close | (x.isnan() & y.isnan()) : close;
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan) {
  const auto [left, right] = comparable("allclose", a, b);
  return isclose(left, right, rtol, atol, equal_nan).all().item<bool>();
}

Tensor Tensor::eq(const Operand& other) const { return lacuna::eq(*this, other); }
Tensor Tensor::ne(const Operand& other) const { return lacuna::ne(*this, other); }
Tensor Tensor::lt(const Operand& other) const { return lacuna::lt(*this, other); }
Tensor Tensor::le(const Operand& other) const { return lacuna::le(*this, other); }
Tensor Tensor::gt(const Operand& other) const { return lacuna::gt(*this, other); }
Tensor Tensor::ge(const Operand& other) const { return lacuna::ge(*this, other); }
bool Tensor::equal(const Tensor& other) const { return lacuna::equal(*this, other); }
bool Tensor::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return lacuna::allclose(*this, other, rtol, atol, equal_nan);
}

Tensor Tensor::masked_fill(const Tensor& mask, Scalar value) const {
  return lacuna::masked_fill(*this, mask, value);
}
Tensor Tensor::isnan() const { return lacuna::isnan(*this); }
Tensor Tensor::isinf() const { return lacuna::isinf(*this); }
Tensor Tensor::isfinite() const { return lacuna::isfinite(*this); }
Tensor Tensor::logical_and(const Tensor& other) const { return lacuna::logical_and(*this, other); }
Tensor Tensor::logical_or(const Tensor& other) const { return lacuna::logical_or(*this, other); }
Tensor Tensor::logical_xor(const Tensor& other) const { return lacuna::logical_xor(*this, other); }
Tensor Tensor::logical_not() const { return lacuna::logical_not(*this); }

}  // namespace lacuna
