#include "lacuna/autograd/ops/distances.h"

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/autograd/checkpoint.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_reductions.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// In the compute dtype.
Tensor unit_vectors(std::string_view op, const Tensor& given, const NormalizeOptions& options) {
  const Tensor x = widened(op, given);
  const auto [p, any_dim, eps] = options;
  const int64_t dim = wrap_dim(op, any_dim, x.dim());
  if (!x.is_sparse()) return x / x.norm(p, dim, true).clamp_min(eps);
  if (dim >= x.sparse_dim())
    return x.with_values(unit_vectors(op, x.values(), {p, dim - x.sparse_dim() + 1, eps}));
  // Only the vectors that have entries get a norm, so that the others cost nothing.
  const Groups vectors = groups_along(x, dim);
  const DenseTensor numbers =
      dense::arange(vectors.size(), 0, 1, dense::index_dtype(vectors.size()), x.device());
  const Tensor occupied =
      assemble({vectors.size(), x.size(dim)},
               {sparse::spread(vectors, numbers), sparse_of(op, x).sparsity().coordinate(dim)},
               x.values(), kSparse);
  return x.with_values(x.values() / spread(vectors, occupied.norm(p, 1).clamp_min(eps)));
}

// Every row of `a` beside every row of `b`, as two tensors that broadcast to [..., m, k, n]. The
// vector loops then run along n, since the rows are often short.
std::pair<Tensor, Tensor> all_pairs(const Tensor& a, const Tensor& b) {
  return {a.unsqueeze(-1), b.transpose(-2, -1).contiguous().unsqueeze(-3)};
}

// |a|² + |b|² - 2a·b. For dense rows it is one product, of rows with two more columns.
Tensor squared_distances(const Tensor& a, const Tensor& b) {
  const Tensor of_a = a.square().sum(-1, true);
  const Tensor of_b = b.square().sum(-1, true);
  if (a.is_sparse() || b.is_sparse())
    return sub(of_a + of_b.transpose(-2, -1), matmul(a, b.transpose(-2, -1)), 2);
  return matmul(cat({-2 * a, of_a, ones_like(of_a)}, -1),
                cat({b, ones_like(of_b), of_b}, -1).transpose(-2, -1));
}

// That sum cancels for rows that nearly agree. Computed in Double, it still has a Float's accuracy.
// For dense Double rows it gives the derivative only.
Tensor euclidean_distances(const Tensor& a, const Tensor& b) {
  constexpr const char* kOp = "cdist";
  const bool is_direct = a.dtype() == kDouble && !a.is_sparse() && !b.is_sparse();
  Tensor squares;
  if (!is_direct || is_recorded(a, b)) squares = squared_distances(a.to(kDouble), b.to(kDouble));
  DenseTensor roots;
  if (is_direct) {
    const auto [x, y] = all_pairs(constant(kOp, a), constant(kOp, b));
    const int64_t dim = larger(a.dim(), b.dim()) - 1;
    roots = dense_of(kOp, Tensor(dense::sum_of<fn::SquaredError>(kOp, dim, 1, dense_of(kOp, x),
                                                                 dense_of(kOp, y)))
                              .squeeze(dim));
  } else {
    roots = map<fn::Relu>(kOp, squares);
  }
  dense::map_into<fn::Sqrt>(kOp, roots, roots);
  if (!squares.defined()) return Tensor(roots);
  const auto derivative = [](Grad g, Saved distances) {
    return g / where(distances == 0, HUGE_VAL, distances + distances);
  };
  return record(kOp, roots, wrt(squares, derivative, kResult));
}

// The differences are k times as large as the result, so they are made for a few rows at a time,
// and again for backward.
Tensor minkowski_distances(const Tensor& a, const Tensor& b, double p, int64_t batches) {
  constexpr int64_t kMostDifferences = 1 << 20;
  const autograd::TensorFunction of_rows = [p](const autograd::variable_list& x) {
    const auto [first, second] = all_pairs(x[0], x[1]);
    return (first - second).norm(p, -2);
  };
  const int64_t rows = larger(kMostDifferences / larger(batches * b.size(-2) * b.size(-1), 1), 1);
  if (a.size(-2) <= rows) return of_rows({a, b});
  std::vector<Tensor> bands = a.split(rows, -2);
  for (Tensor& band : bands) band = autograd::checkpoint(of_rows, {band, b});
  return cat(bands, -2);
}

}  // namespace

Tensor normalize(const Tensor& x, const NormalizeOptions& options) {
  const Traced traced("normalize");
  return unit_vectors("normalize", x, options).to(x.dtype());
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int64_t dim, double eps) {
  constexpr std::string_view kOp = "cosine_similarity";
  const Traced traced(kOp);
  const Dims sizes = broadcast_sizes(kOp, value_of(kOp, a).sizes(), value_of(kOp, b).sizes());
  const int64_t from_end = existing_dim(kOp, dim, sizes) - std::ssize(sizes);
  const auto unit = [&](const Tensor& x) {
    const bool is_whole =
        x.dim() >= -from_end && x.size(from_end) == sizes[sizes.size() + from_end];
    return unit_vectors(kOp, is_whole ? x : x.expand(sizes), {2, from_end, eps});
  };
  return (unit(a) * unit(b)).sum(from_end).to(promote_types(a.dtype(), b.dtype()));
}

Tensor pairwise_distance(const Tensor& a, const Tensor& b, double p, double eps, bool keepdim) {
  constexpr std::string_view kOp = "pairwise_distance";
  const Traced traced(kOp);
  const Tensor gap = widened(kOp, a) - widened(kOp, b);
  return (gap.is_sparse() ? gap : gap + eps)
      .norm(p, -1, keepdim)
      .to(promote_types(a.dtype(), b.dtype()));
}

Tensor cdist(const Tensor& a, const Tensor& b, double p) {
  constexpr std::string_view kOp = "cdist";
  const Traced traced(kOp);
  check_floating(kOp, a);
  check_same_dtype_and_device(kOp, a, b);
  if (a.dim() < 2 || b.dim() < 2 || a.size(-1) != b.size(-1))
    fail(kOp, "shapes ", a.sizes(), " and ", b.sizes(), " are not matrices with equally long rows");
  if (!(p >= 0)) fail(kOp, "p must not be negative, but is ", p);
  const Dims batch =
      broadcast_sizes(kOp, a.sizes().slice(0, a.dim() - 2), b.sizes().slice(0, b.dim() - 2));
  if (p == 2) return euclidean_distances(a, b).to(a.dtype());
  dense_of(kOp, a);
  dense_of(kOp, b);
  return minkowski_distances(unrounded(a), unrounded(b), p, product(batch)).to(a.dtype());
}

}  // namespace lacuna
