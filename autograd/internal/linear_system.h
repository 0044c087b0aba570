#pragma once

#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::internal {

/// Whether a method is known to be backward stable, as substitution is, or its residual must be
/// checked.
enum class Stability : uint8_t { kProven, kToBeChecked };

/// The solution of a x = b, recorded. `a` is a square CSR matrix, in the dtype that `solver` takes,
/// and `b` is a dense matrix. An error if the solver's result is not finite, or has a large
/// backward error.
Tensor solve_system(const char* op, const Tensor& a, const Tensor& b, sparse::Solver solver,
                    Stability stability);

}  // namespace lacuna::internal
