#pragma once

#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::ops {

/// The solution of a x = b, recorded. `a` is a square CSR matrix, in the dtype that `solver` takes,
/// and `b` is a dense matrix. An error if the solver's result has a large residual.
Tensor solve_system(const char* op, const Tensor& a, const Tensor& b, sparse::Solver solver);

}  // namespace lacuna::ops
