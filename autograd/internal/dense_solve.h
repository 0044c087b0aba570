#pragma once

#include <array>

#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/tensor/eigen/decompositions.h"

namespace lacuna::internal {

/// Solves a·x = b for dense batches of one leading shape and one compute dtype, recorded.
inline Tensor solve_dense(const char* op, const Tensor& a, const Tensor& b) {
  const auto derivative = [op](Grad g, Wanted wanted, Saved a_, Saved x) {
    const Tensor adjoint = solve_dense(op, a_.transpose(-2, -1), g);
    return std::array{wanted[0] ? -matmul(adjoint, x.transpose(-2, -1)) : Tensor(), adjoint};
  };
  return record_jointly(op, dense::solve_each(op, dense_of(op, a), dense_of(op, b)), {a, b},
                        derivative, a, kResult);
}

/// The gradient of a symmetric matrix in the basis of some of its eigenvectors, as far as it lies
/// in their span. `overlaps` is vectorsᵀ times their gradient. Equal eigenvalues do no harm if that
/// is zero.
inline Tensor slope_in_eigenbasis(const Tensor& values, const Tensor& by_values,
                                  const Tensor& overlaps) {
  const Tensor identity = eye(values.size(-1), values.options().requires_grad(false));
  const Tensor gaps = values.unsqueeze(-2) - values.unsqueeze(-1) + identity;
  const Tensor turns = (overlaps - overlaps.transpose(-2, -1)) * 0.5;
  return identity * by_values.unsqueeze(-1) + turns / where((gaps == 0) & (turns == 0), 1, gaps);
}

}  // namespace lacuna::internal
