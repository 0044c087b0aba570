#include "lacuna/autograd/internal/masks.h"

#include <cmath>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::internal {

Tensor defused(const Tensor& weight, const Tensor& x) {
  if (weight.is_sparse() || !x.is_floating_point() || is_number(x)) return x;
  return where(Tensor(map<fn::CancelsInfinity>("backward", weight, x)), 1, x);
}

Tensor weigh(const Tensor& weight, const Tensor& x) {
  if (weight.is_sparse())
    return weight.with_values(weigh(weight.values(), at_entries_of(weight, x)));
  if (is_recorded(weight, x)) return weight * defused(weight, x);
  return Tensor(map<fn::Weigh>("mul", weight, x));
}

Tensor weigh_inversely(const Tensor& weight, const Tensor& x) {
  if (is_recorded(weight, x)) return weight / where((weight == 0) & (x == 0), 1, x);
  return Tensor(map<fn::DivideWeight>("div", weight, x));
}

Tensor unmasked(const Tensor& g, const Tensor& x) {
  return is_recorded(g) ? where(x == -HUGE_VAL, 0, g) : Tensor(map<fn::Unmasked>("backward", g, x));
}

Tensor stop_at_masks(const char* op, const Tensor& x) {
  return is_recorded(x) ? record(op, dense_of(op, x), wrt(x, unmasked, kResult)) : x;
}

}  // namespace lacuna::internal
