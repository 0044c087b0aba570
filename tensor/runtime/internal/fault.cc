#include "lacuna/tensor/runtime/internal/fault.h"

#include "lacuna/tensor/runtime/error.h"

namespace lacuna {

void Fault::raise() const {
  const auto& [kind, op, what, bound] = broken;
  if (kind == Requirement::Kind::kZeros) fail(op, what);
  if (value < 0 || value >= bound)
    fail(op, what, " must be in [0, ", bound, "), but the one at position ", position, " is ",
         value);
  if (position == 0 && value != 0) fail(op, what, " must start at 0, not ", value);
  if (value < previous) {
    fail(op, what, " must not decrease, but go from ", previous, " to ", value, " after position ",
         position - 1);
  }
  fail(op, what, " must end at the number of entries, ", bound - 1, ", not ", value);
}

}  // namespace lacuna
