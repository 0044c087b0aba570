#include "lacuna/autograd/sparse_jacobian.h"

#include <cmath>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/jacobian_products.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/sparse/algebra/colouring.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::autograd {
namespace {

using namespace internal;

// The values of a Jacobian at a pattern, and what shows that the pattern lacks an entry.
class Recovery {
 public:
  Recovery(JacobianProducts& jacobian, const Tensor& pattern, bool create_graph)
      : jacobian_(jacobian), matrix_(as_matrix(jacobian.op(), pattern)) {
    const std::string_view op = jacobian.op();
    if (const Dims sizes = {jacobian.lines(Side::kLeft), jacobian.lines(Side::kRight)};
        pattern.sizes() != sizes)
      fail(op, "the pattern must have shape ", IntArrayRef(sizes), ", not ", pattern.sizes());
    check_same_device(op, jacobian.point().device(), pattern.device());

    const AutoGradMode mode(create_graph);
    using enum sparse::Products;
    sparse::Compression compression =
        sparse::compress(op, matrix_, jacobian.is_hessian() ? kSymmetric : kFromEitherSide);
    if (compression.columns.count() > 0 && !jacobian.has(Side::kRight))
      compression = sparse::compress(op, matrix_, kFromLeft);
    std::vector<Tensor> parts = {jacobian.point().new_empty(0)};
    std::vector<DenseTensor> entries = {DenseTensor::empty(0, kInt, pattern.device())};
    for (const auto& [side, colouring] :
         {std::pair{Side::kLeft, compression.rows}, {Side::kRight, compression.columns}}) {
      for (int64_t colour = 0; colour < colouring.count(); ++colour) {
        const auto of_colour = [&](const DenseTensor& all) {
          return dense::slice(all, 0, colouring.starts[colour],
                              colouring.starts[colour + 1] - colouring.starts[colour]);
        };
        parts.push_back(take(jacobian.multiply(side, Tensor(colouring.of_line) == colour),
                             of_colour(colouring.positions)));
        entries.push_back(of_colour(colouring.entries));
      }
    }
    values = put_distinct(cat(parts), dense::cat(op, entries, 0), pattern.nnz());
  }

  // If the pattern lacks an entry, its value is lost or added to another entry. A product with a
  // random vector then differs from the true one, by more than rounding explains.
  std::optional<int64_t> column_that_lacks(bool is_strict) const {
    const NoGradGuard no_grad;
    const Tensor found = widened(jacobian_.op(), constant(jacobian_.op(), values));
    const Tensor weights = (rand(matrix_.rows(), Generator(), found.options()) + 0.5)
                               .to(values.dtype())
                               .to(found.dtype());
    const Tensor actual = constant(jacobian_.op(), jacobian_.multiply(Side::kLeft, weights));
    const Tensor scale = spmm(matrix_.t(), found.abs(), weights) + actual.abs();
    if (scale.numel() == 0) return std::nullopt;
    const double eps = values.dtype() == kDouble  ? 0x1p-52
                       : values.dtype() == kFloat ? 0x1p-23
                                                  : 0x1p-10;
    const Tensor noise =
        is_strict ? 32 * eps * scale
                  : std::sqrt(eps) * scale + 4 * eps * where(scale.isfinite(), scale, 0).amax();
    return first_row((actual - spmm(matrix_.t(), found, weights)).abs() > noise);
  }

  Tensor values;

 private:
  JacobianProducts& jacobian_;
  sparse::Matrix matrix_;
};

// A pattern from another point is held to a strict test, since a false alarm costs only a new
// search. One that was just found can lack an entry only if two random weights cancelled it, and
// then it is searched again.
Tensor with_growing_pattern(JacobianProducts jacobian, Tensor& pattern, bool create_graph) {
  constexpr uint64_t kMostSearches = 6;
  for (uint64_t searches = 0;; ++searches) {
    if (pattern.defined()) {
      const Recovery recovery(jacobian, pattern, create_graph);
      const auto column = recovery.column_that_lacks(/*is_strict=*/searches == 0);
      const AutoGradMode mode(create_graph);
      if (!column) return pattern.with_values(recovery.values);
      if (searches == kMostSearches)
        fail(jacobian.op(), "no pattern fits column ", *column,
             "; a backward pass is not linear in its gradient, or is lost in rounding");
    }
    const Tensor found = detect_pattern(jacobian, searches + 1);
    if (const Tensor joint = pattern.defined() ? pattern + found : found;
        !pattern.defined() || joint.nnz() > pattern.nnz())
      pattern = joint;
  }
}

Tensor derivative_at(std::string_view op, const UnaryFunction& f, const Tensor& x, Tensor pattern,
                     bool is_hessian, bool create_graph) {
  JacobianProducts jacobian(op, f, x, is_hessian, create_graph);
  if (!pattern.defined()) return with_growing_pattern(std::move(jacobian), pattern, create_graph);
  const Recovery recovery(jacobian, pattern, create_graph);
  if (const auto column = recovery.column_that_lacks(/*is_strict=*/false))
    fail(op, "the pattern lacks an entry in column ", *column,
         " that is not zero, or one that is computed with it");
  const AutoGradMode mode(create_graph);
  return pattern.with_values(recovery.values);
}

}  // namespace

Tensor jacobian_pattern(const UnaryFunction& f, const Tensor& x) {
  return ones_like(derivative_at("jacobian_pattern", f, x, {}, /*is_hessian=*/false, false), kBool);
}

Tensor hessian_pattern(const UnaryFunction& f, const Tensor& x) {
  return ones_like(derivative_at("hessian_pattern", f, x, {}, /*is_hessian=*/true, false), kBool);
}

Tensor sparse_jacobian(const UnaryFunction& f, const Tensor& x, const Tensor& pattern,
                       bool create_graph) {
  return derivative_at("sparse_jacobian", f, x, pattern, /*is_hessian=*/false, create_graph);
}

Tensor sparse_hessian(const UnaryFunction& f, const Tensor& x, const Tensor& pattern,
                      bool create_graph) {
  return derivative_at("sparse_hessian", f, x, pattern, /*is_hessian=*/true, create_graph);
}

int64_t count_colors(const Tensor& pattern, bool is_hessian) {
  constexpr std::string_view kOp = "count_colors";
  return sparse::compress(
             kOp, as_matrix(kOp, pattern),
             is_hessian ? sparse::Products::kSymmetric : sparse::Products::kFromEitherSide)
      .count();
}

Tensor SparseJacobian::operator()(const Tensor& x, bool create_graph) {
  return with_growing_pattern(
      {is_hessian_ ? "SparseHessian" : "SparseJacobian", f_, x, is_hessian_, create_graph},
      pattern_, create_graph);
}

}  // namespace lacuna::autograd
