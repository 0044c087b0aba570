#pragma once

#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/solver.h"

namespace lacuna::internal {

/// Whether a method is known to be backward stable, as substitution is, or its residual must be
/// checked.
enum class Stability : uint8_t { kProven, kToBeChecked };

/// A square CSR matrix that may require a gradient, and a way to solve with it in its dtype.
struct LinearSystem {
  /// The solution of matrix·x = b in the dtype of `b`, recorded. An error if the solver's result is
  /// not finite, or has a large backward error.
  Tensor solve(const Tensor& b) const;

  const char* op;
  Tensor matrix;
  sparse::Solver solver;
  Stability stability = Stability::kToBeChecked;
};

/// Throws unless `b` is a dense vector or matrix that fits the square matrix `a`.
void check_right_side(const char* op, const Tensor& a, const Tensor& b);

}  // namespace lacuna::internal
