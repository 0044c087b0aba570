#include <cmath>
#include <tuple>
#include <vector>

#include "tests/operations/cases.h"

#ifndef LACUNA_PEER
#include "tests/operations/plain.h"
#endif

namespace table {
namespace {

#ifdef LACUNA_PEER
std::tuple<Tensor, Tensor, Tensor> unique(const Tensor& x) { return _unique2(x, true, true, true); }
#else
int64_t bits(double x) { return static_cast<int64_t>(x); }
double real(int64_t x) { return static_cast<double>(x); }
bool is_first_of_its_value(const Plain& a, int i) { return SUM(t, i, a(t) == a(i)) == 0; }
#endif

// For each element, its rank among the distinct values and how often it occurs.
Tensor ranks_and_counts(const Tensor& x) {
  const auto [values, inverse, counts] = unique(x);
  return stack({inverse, counts.index_select(0, inverse)});
}

}  // namespace

std::vector<Case> value_cases(const Sizes& sizes) {
  const auto [m, n, h, q, w] = sizes;
  const Argument d = strided({m, n});
  const Argument row = strided({n});
  const Argument whole = integers({m, n});
  const Argument list = counts({q * n});
  const Shape same = {m, n};
  // clang-format off
  return {
      {"eq", {d, row}, OP(a == b), same, IS(a == b)},
      {"ne", {d, row}, OP(a != b), same, IS(a != b)},
      {"lt", {d, d}, OP(a < b), same, IS(a < b)},
      {"ge", {d, row}, OP(a >= b), same, IS(a >= b)},
      {"isnan", {d}, OP(isnan(a)), same, IS(std::isnan(a(i, j)))},
      {"isinf", {d}, OP(isinf(a)), same, IS(std::isinf(a(i, j)))},
      {"isfinite", {d}, OP(isfinite(a)), same, IS(std::isfinite(a(i, j)))},
      {"any", {d}, OP(a.any(1)), {m}, IS(SUM(t, 4, a(i, t) != 0) > 0)},
      {"all", {d}, OP(a.all(0)), {n}, IS(SUM(t, a.size(0), a(t, i) == 0) == 0)},
      {"argmax", {d}, OP(a.argmax(1)), {m}, IS(OVER_IF(t, 4, a(i, t) == OVER(u, 4, a(i, u)).max(), t).min())},
      {"argmin", {strided({n, m})}, OP(a.argmin(0)), {m}, IS(OVER_IF(t, 4, a(t, i) == OVER(u, 4, a(u, i)).min(), t).min())},
      {"to_half", {d}, OP(a.to(kHalf)), same, IS(rounded(a, 11))},
      {"logical_xor", {d, row}, OP(logical_xor(a > 0, b > 0)), same, IS((a > 0) != (b > 0))},
      {"count_nonzero", {d}, LACUNA(count_nonzero(a > 0, 1)), TORCH(count_nonzero(a > 0, Shape{1})), {m}, IS(SUM(t, 4, a(i, t) > 0))},
      {"linspace", {row}, OP(linspace(-1, 2, a.size(0), a.options())), {n}, IS(i - 1)},
      {"searchsorted", {d, strided({m, q})}, OP(searchsorted(std::get<0>(a.sort()).contiguous(), b)), {m, q}, IS(SUM(t, 4, a(i, t) < b))},

      // Integers.
      {"integer_remainder", {whole, integers({n})}, OP(a % b), same, IS(wrapped(a, b))},
      {"integer_remainder_number", {whole}, OP(a % 3), same, IS(wrapped(a, 3.0))},
      {"integer_fmod", {whole, integers({n})}, OP(fmod(a, b)), same, IS(real(bits(a) % bits(b)))},
      {"integer_floor_divide", {whole, integers({n})}, OP(floor_divide(a, b)), same, IS(std::floor(a / b))},
      {"integer_div_trunc", {whole, integers({n})}, OP(div(a, b, "trunc")), same, IS(std::trunc(a / b))},
      {"bitwise_and", {whole, whole}, OP(a & b), same, IS(real(bits(a) & bits(b)))},
      {"bitwise_or", {whole, whole}, OP(a | b), same, IS(real(bits(a) | bits(b)))},
      {"bitwise_xor", {whole, whole}, OP(a ^ b), same, IS(real(bits(a) ^ bits(b)))},
      {"bitwise_not", {whole}, OP(~a), same, IS(-a - 1)},
      {"left_shift", {whole, counts({n})}, OP(bitwise_left_shift(a, b)), same, IS(a * std::exp2(b))},
      {"right_shift", {whole}, OP(bitwise_right_shift(a, 1)), same, IS(std::floor(a / 2))},
      {"unique", {list}, OP(ranks_and_counts(a)), {2, q * n}, IS(i == 0 ? SUM(t, 20, a(t) < a(j) && is_first_of_its_value(a, t)) : SUM(t, 20, a(t) == a(j)))},
      {"bincount", {list}, OP(bincount(a, {}, 9)), {9}, IS(SUM(t, 20, a(t) == i))},
      {"bucketize", {whole}, OP(bucketize(a, arange(-5, 5, 2), false, true)), same, IS(SUM(t, 5, 2 * t - 5 <= a))},
      {"isin", {whole, integers({q})}, OP(isin(a, b)), same, IS(SUM(t, 5, b(t) == a) > 0)},

      // Where there is no reference, the shape is checked here and the distribution in tests/tensor.
      {"rand_like", {d}, OP(rand_like(a)), same, IS(uniform_number(a.slot(i, j))), kRandom},
      {"randn_like", {d}, OP(randn_like(a)), same, nullptr, kRandom},
      {"multinomial", {positive(same)}, OP(multinomial(a, 4)), {m, 4}, nullptr, kRandom},
  };
  // clang-format on
}

std::vector<Case> sparse_value_cases(const Sizes& sizes) {
  const auto [m, n, h, q, w] = sizes;
  const Argument s = stored({m, n});
  const Shape same = {m, n};
  // clang-format off
  return {
      {"sparse_gt", {s}, LACUNA(a > 0.5), kNotInTorch, same, IS(a > 0.5)},
      {"sparse_le_row", {s, positive({n})}, LACUNA(a <= -b), kNotInTorch, same, IS(a <= -b)},
      {"sparse_lt", {s, s}, LACUNA(a < b), kNotInTorch, same, IS(a < b)},
      {"sparse_ge_dense", {s, strided(same)}, LACUNA(a >= b), kNotInTorch, same, IS(a >= b)},
      {"sparse_logic", {s, s}, LACUNA(((a > 0) & (b != 0)) | (b > 1)), kNotInTorch, same, IS((a > 0 && b != 0) || b > 1)},
      {"sparse_integers", {s}, LACUNA(((a * 9).to(kLong) % 4) << 1), kNotInTorch, same, IS(2 * wrapped(std::trunc(a * 9), 4.0))},
      {"sparse_isin", {s}, LACUNA(isin(a.sign(), tensor({-1, 2}))), kNotInTorch, same, IS(a < 0)},
      {"sparse_argmax", {s}, LACUNA(a.argmax(1)), kNotInTorch, {m}, IS(OVER_IF(t, 4, a(i, t) == OVER(u, 4, a(i, u)).max(), t).min())},
      {"sparse_argmin", {stored({n, h})}, LACUNA(a.argmin()), kNotInTorch, {}, IS(OVER_IF(t, 12, a.flat(t) == OVER(u, 12, a.flat(u)).min(), t).min())},
      {"sparse_multinomial", {stored({h, h})}, LACUNA(multinomial(a.abs() + sparse_eye(3, a.options()), 2, true)), kNotInTorch, {h, 2}, nullptr, kRandom},
  };
  // clang-format on
}

}  // namespace table
