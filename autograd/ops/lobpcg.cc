#include "lacuna/autograd/ops/lobpcg.h"

#include <utility>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/dense_solve.h"
#include "lacuna/autograd/internal/krylov.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

constexpr const char* kLobpcg = "lobpcg";

// The eigenvalues and eigenvectors of a small matrix that is symmetric but for rounding.
std::pair<Tensor, Tensor> small_eigenpairs(const Tensor& a) {
  const Tensor pairs(dense::eigenpairs(kLobpcg, dense_of(kLobpcg, a)));
  return {pairs[0], pairs.slice(0, 1)};
}

Tensor apart_from_span(const Tensor& x, const Tensor& basis) {
  return x - matmul(basis, matmul(basis.t(), x));
}

// An orthonormal basis for the columns, without the directions that are lost in rounding (SVQB).
Tensor orthonormalized(const Tensor& x) {
  if (x.size(1) == 0) return x;
  const Tensor gram = matmul(x.t(), x);
  const Tensor scales = where(gram.diagonal() > 0, gram.diagonal().rsqrt(), 0).unsqueeze(1);
  const auto [sizes, directions] = small_eigenpairs(gram * scales * scales.t());
  const auto lost = (sizes <= 1e-12).sum().item<int64_t>();
  return matmul(x, scales * directions.slice(1, lost) * sizes.slice(0, lost).rsqrt());
}

// The `k` smallest eigenvalues, above their eigenvectors. The block has a few more vectors, which
// keeps a close neighbour of the last eigenvalue from slowing it.
Tensor smallest_pairs(const Tensor& a, int64_t k, double tolerance, const LobpcgOptions& options) {
  const int64_t side = a.size(0);
  const int64_t block = k + 2 + k / 4;
  if (side <= 5 * block)
    return Tensor(dense::eigenpairs(kLobpcg, dense_of(kLobpcg, a.to_dense()))).slice(1, 0, k);

  // In units of the matrix's norm, no sum of squares overflows.
  const auto norm = a.abs().sum(1).amax().item<double>();
  const double unit = norm > 0 ? norm : 1;
  const Tensor scaled = a / unit;
  const int64_t most_iterations = options.max_iterations.value_or(side + 1000);
  Tensor x = orthonormalized(randn({side, block}, Generator(), dtype(kDouble).device(a.device())));
  Tensor search = x.new_empty({side, 0});
  for (int64_t iteration = 0;; ++iteration) {
    // Rayleigh-Ritz: the best vectors in the span of the present ones and the search directions.
    const Tensor basis = cat({x, search}, 1);
    const Tensor image = matmul(scaled, basis);
    const auto [all_values, all_weights] = small_eigenpairs(matmul(basis.t(), image));
    const Tensor values = all_values.slice(0, 0, block);
    const Tensor weights = all_weights.slice(1, 0, block);
    x = matmul(basis, weights);
    const Tensor residuals = matmul(image, weights) - x * values;
    if (residuals.norm(2, 0).slice(0, 0, k).amax().item<double>() <= tolerance)
      return cat({values.unsqueeze(0) * unit, x}).slice(1, 0, k);
    if (iteration >= most_iterations)
      fail(kLobpcg, "it has not converged after ", iteration,
           " iterations; it may need a preconditioner");

    search = cat(
        {options.preconditioner ? apply_operator(kLobpcg, options.preconditioner, residuals * unit)
                                : residuals,
         matmul(search, weights.slice(0, block))},
        1);
    for (int round = 0; round < 2; ++round) search = orthonormalized(apart_from_span(search, x));
  }
}

// Outside the span of the eigenvectors, the gradient takes a solve with a - λ, which is positive
// definite there.
Tensor slope_at_entries(const Tensor& a, const Tensor& pairs, const Tensor& g, double tolerance,
                        const LobpcgOptions& options) {
  const Tensor values = pairs[0];
  const Tensor vectors = pairs.slice(0, 1);
  const Tensor by_vectors = g.slice(0, 1);
  Tensor left = matmul(vectors, slope_in_eigenbasis(values, g[0], matmul(vectors.t(), by_vectors)));
  if (vectors.size(1) < a.size(0)) {
    // Inside the span the operator is the identity, so that rounding cannot make it indefinite.
    const auto outside = [&](const LinearOperator& f) {
      return [=](const Tensor& x) {
        const Tensor part = apart_from_span(x, vectors);
        return apart_from_span(f(part), vectors) + (x - part);
      };
    };
    const Krylov krylov = {
        .op = "lobpcg's derivative",
        .multiply = outside([&](const Tensor& x) { return matmul(a, x) - x * values; }),
        .preconditioner =
            options.preconditioner ? outside(options.preconditioner) : LinearOperator(),
        .tolerance = tolerance,
        .max_iterations = 10 * a.size(0) + 100};
    left = left - apart_from_span(krylov.conjugate_gradient(apart_from_span(by_vectors, vectors)),
                                  vectors);
  }
  return sddmm(as_matrix(kLobpcg, a), left, vectors);
}

}  // namespace

std::tuple<Tensor, Tensor> lobpcg(const Tensor& a, int64_t k, const LobpcgOptions& options) {
  const Traced traced(kLobpcg);
  const Tensor csr = square_csr(kLobpcg, a).to(kDouble);
  if (k < 1 || k > a.size(0))
    fail(kLobpcg, "a matrix of shape ", a.sizes(), " does not have ", k, " eigenvalues to find");
  const double tolerance = options.tolerance.value_or(a.dtype() == kDouble ? 1e-10 : 1e-6);
  if (!(tolerance > 0)) fail(kLobpcg, "the tolerance must be positive, not ", tolerance);
  if (!is_finite(kLobpcg, values_of(csr))) fail(kLobpcg, "the matrix is not finite");

  // The largest eigenvalues are the smallest of the negated matrix.
  const double sign = options.largest ? -1 : 1;
  const Tensor matrix = symmetrized(kLobpcg, csr, a.dtype()) * sign;
  const auto derivative = [tolerance, options](Grad g, Saved a_, Saved pairs) {
    if (GradMode::is_enabled()) fail(kLobpcg, "it has no second derivative");
    return a_.with_values(slope_at_entries(a_, pairs, g, tolerance, options));
  };
  const Tensor found = [&] {
    const NoGradGuard no_grad;
    return smallest_pairs(constant(kLobpcg, matrix), k, tolerance, options);
  }();
  // As in eigh(), the largest element of each eigenvector is positive.
  const Tensor vectors = found.slice(0, 1);
  vectors.mul_(where(vectors.amax(0) < -vectors.amin(0), -1, 1));
  const Tensor pairs =
      record(kLobpcg, dense_of(kLobpcg, found), wrt(matrix, derivative, matrix, kResult));
  return {(pairs[0] * sign).to(a.dtype()), pairs.slice(0, 1).to(a.dtype()).clone()};
}

}  // namespace lacuna
