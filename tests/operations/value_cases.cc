#include <cmath>
#include <vector>

#include "tests/operations/cases.h"

#ifndef LACUNA_PEER
#include "tests/operations/plain.h"
#endif

namespace table {

std::vector<Case> value_cases(const Sizes& sizes) {
  const auto [m, n, h, q, w] = sizes;
  const Argument d = strided({m, n});
  const Argument row = strided({n});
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

      // Where there is no reference, the shape is checked here and the distribution in tests/tensor.
      {"rand_like", {d}, OP(rand_like(a)), same, IS(uniform_number(a.slot(i, j))), kRandom},
      {"randn_like", {d}, OP(randn_like(a)), same, nullptr, kRandom},
      {"multinomial", {positive(same)}, OP(multinomial(a, 4)), {m, 4}, nullptr, kRandom},
  };
  // clang-format on
}

}  // namespace table
