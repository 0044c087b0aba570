#include "lacuna/autograd/internal/square_matrices.h"

#include <cmath>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/sparse/algebra/solvers.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/reduce.h"

namespace lacuna::internal {
namespace {

// The asymmetry at (i, j) is measured against sqrt(|a[i][i] · a[j][j]|), which bounds that entry in
// a positive definite matrix, or against the entry itself if that is larger.
void check_symmetric(const char* op, const Tensor& a, const Tensor& mirrored, DType given) {
  const double tolerance = given == kDouble  ? 0x1p-44
                           : given == kFloat ? 0x1p-17
                           : given == kHalf  ? 0x1p-9
                                             : 0x1p-6;
  const auto stored = [](const Tensor& x) { return x.is_sparse() ? x.values() : x.flatten(); };
  const Tensor roots = a.diagonal(0, -2, -1).to_dense().abs().sqrt();
  const Tensor gaps = (a - mirrored).abs();
  const auto entry =
      first_row((stored(gaps / roots.unsqueeze(-1) / roots.unsqueeze(-2)) > tolerance) &
                (stored(gaps) > stored(a).abs() * tolerance));
  if (!entry) return;
  const int64_t side = a.size(-1);
  const int64_t position =
      a.is_sparse() ? dense::item(pattern_of(a).keys(), *entry).to<int64_t>() : *entry;
  const int64_t i = position / side % side;
  const int64_t j = position % side;
  fail(op, "the matrix is not symmetric: entry ", IntArrayRef({i, j}), " is ",
       stored(a)[*entry].item(), ", and entry ", IntArrayRef({j, i}), " is ",
       stored(mirrored)[*entry].item(),
       "; use a method for general matrices, or pass (a + a.t()) / 2");
}

// A symmetric pattern has the entries of its transpose, in another order.
Tensor mirror_of(const Tensor& a) {
  return a.is_sparse() ? a.with_values(take_distinct(a.values(), pattern_of(a).groups(1).order()))
                       : a.transpose(-2, -1);
}

}  // namespace

Tensor square_csr(const char* op, const Tensor& a) {
  check_floating(op, a);
  if (a.dim() != 2 || a.size(0) != a.size(1))
    fail(op, "the matrix must be square, but its shape is ", a.sizes());
  if (a.layout() == kSparseCsr && a.dtype() == compute_dtype(a.dtype())) return a;
  return widened(op, a.is_sparse() ? a : a.sparse_mask(ones_like(a, kBool).to_sparse()))
      .to_sparse_csr();
}

void check_square_batch(const char* op, const Tensor& a) {
  check_floating(op, a);
  if (dense_of(op, a).dim() < 2 || a.size(-1) != a.size(-2))
    fail(op, "shape ", a.sizes(), " is not that of square matrices");
}

Tensor symmetrized(const char* op, const Tensor& a, DType given) {
  if (a.is_sparse() && !sparse::is_symmetric(pattern_of(a)))
    return symmetrized(op, a + zeros_like(constant(op, a).t()), given);
  const Tensor plain = constant(op, a);
  const Tensor mirrored = mirror_of(plain);
  const bool is_exact = a.is_meta() || equal(Tensor(value_of(op, plain).stored()),
                                             Tensor(value_of(op, mirrored).stored()));
  if (!is_exact) check_symmetric(op, plain, mirrored, given);
  const auto mean_of = [](const Tensor& x, const Tensor& y) {
    return x.is_sparse() ? x.with_values(x.values() * 0.5 + y.values() * 0.5) : x * 0.5 + y * 0.5;
  };
  return record(op, engine::Value(value_of(op, is_exact ? plain : mean_of(plain, mirrored))),
                wrt(a, [mean_of](Grad g) { return mean_of(g, mirror_of(g)); }));
}

Tensor diagonal_of(const Tensor& a) { return constant("solve", a).diagonal().to_dense(); }

std::optional<int64_t> first_row(const Tensor& where) {
  const Tensor rows = where.nonzero();
  return rows.numel() > 0 ? std::optional(rows[0].item<int64_t>()) : std::nullopt;
}

bool is_finite(const char* op, const DenseTensor& x) {
  if (x.numel() == 0) return true;
  // A sum is quicker than a maximum, but may overflow.
  const auto has_finite = [](const DenseTensor& total) {
    return std::isfinite(dense::item(total).to<double>());
  };
  const Dims all = wrap_dims(op, {}, x.dim());
  return has_finite(dense::reduce(op, Fold::kSum, x, all)) ||
         has_finite(dense::fold_of<fn::Abs>(op, Fold::kMax, all, x));
}

}  // namespace lacuna::internal
