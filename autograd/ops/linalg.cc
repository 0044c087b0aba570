#include "lacuna/autograd/ops/linalg.h"

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/dense_solve.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

Tensor flipped(const Tensor& x) { return x.transpose(-2, -1); }

Tensor inverse_of(const char* op, const Tensor& a) {
  return solve_dense(op, a, eye(a.size(-1), a.options().requires_grad(false)).expand(a.sizes()));
}

Tensor wide_matrices(const char* op, const Tensor& a) {
  check_square_batch(op, a);
  return widened(op, a);
}

}  // namespace

Tensor cholesky(const Tensor& a, bool upper) {
  static constexpr const char* kOp = "cholesky";
  const Traced traced(kOp);
  const Tensor wide = wide_matrices(kOp, a);
  const Tensor matrix = symmetrized(kOp, wide, a.dtype());
  // L⁻ᵀ · Φ(Lᵀ·g) · L⁻¹, where Φ keeps the lower triangle and half of the diagonal (Murray, 2016).
  const auto derivative = [](Grad g, Saved lower) {
    const Tensor overlaps = matmul(flipped(lower), g);
    const Tensor half =
        solve_dense(kOp, flipped(lower), (overlaps.tril() + overlaps.tril(-1)) * 0.5);
    return flipped(solve_dense(kOp, flipped(lower), flipped(half)));
  };
  const Tensor lower = record(kOp, dense::cholesky_factors(kOp, dense_of(kOp, matrix)),
                              wrt(matrix, derivative, kResult));
  return (upper ? flipped(lower).clone() : lower).to(a.dtype());
}

Tensor inverse(const Tensor& a) {
  const Traced traced("inverse");
  const Tensor result = inverse_of("inverse", wide_matrices("inverse", a));
  return result.to(a.dtype());
}

Tensor logdet(const Tensor& a) {
  static constexpr const char* kOp = "logdet";
  const Traced traced(kOp);
  const Tensor wide = wide_matrices(kOp, a);
  const Tensor result =
      record(kOp, dense::log_determinants(dense_of(kOp, wide)),
             wrt(wide, [](Grad g, Saved a_) { return g * flipped(inverse_of(kOp, a_)); }, wide));
  return shaped(result.to(a.dtype()), a.sizes().slice(0, a.dim() - 2));
}

std::tuple<Tensor, Tensor> eigh(const Tensor& a) {
  constexpr const char* kOp = "eigh";
  const Traced traced(kOp);
  const Tensor wide = wide_matrices(kOp, a);
  const Tensor matrix = symmetrized(kOp, wide, a.dtype());
  const auto derivative = [](Grad g, Saved pairs) {
    const Tensor vectors = pairs.slice(-2, 1);
    const Tensor slope = slope_in_eigenbasis(pairs.select(-2, 0), g.select(-2, 0),
                                             matmul(flipped(vectors), g.slice(-2, 1)));
    return matmul(matmul(vectors, slope), flipped(vectors));
  };
  const Tensor pairs =
      record(kOp, dense::eigenpairs(kOp, dense_of(kOp, matrix)), wrt(matrix, derivative, kResult));
  return {pairs.select(-2, 0).to(a.dtype()).clone(), pairs.slice(-2, 1).to(a.dtype()).clone()};
}

}  // namespace lacuna
