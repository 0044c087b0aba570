#include "lacuna/autograd/sparse_jacobian.h"

#include <cmath>
#include <functional>
#include <string_view>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/linearization.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/engine/modes.h"
#include "lacuna/sparse/algebra/colouring.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::autograd {
namespace {

using namespace internal;

// Colouring rows needs at least as many colours as the longest column has entries, and the reverse,
// so take the side with the lower bound.
bool goes_by_column(const sparse::Matrix& matrix) {
  return sparse::longest_row(matrix) < sparse::longest_row(matrix.t());
}

// If the pattern lacks an entry, its value is lost or added to another entry. A product with a
// random vector then differs from the true one.
void check_pattern(std::string_view op, const sparse::Matrix& matrix, const Tensor& values,
                   const std::function<Tensor(const Tensor&)>& combine_rows,
                   std::string_view column_name) {
  const NoGradGuard no_grad;
  const Tensor found = widened(op, constant(op, values));
  const Tensor weights =
      (rand(matrix.rows(), Generator(), found.options()) + 0.5).to(values.dtype());
  const Tensor actual = constant(op, combine_rows(weights));
  const Tensor scale = spmm(matrix.t(), found.abs(), weights.to(found.dtype())) + actual.abs();
  if (scale.numel() == 0) return;
  const double eps = values.dtype() == kDouble  ? 0x1p-52
                     : values.dtype() == kFloat ? 0x1p-23
                                                : 0x1p-10;
  const Tensor noise = std::sqrt(eps) * scale + 4 * eps * where(scale.isfinite(), scale, 0).amax();
  const Tensor wrong =
      ((actual - spmm(matrix.t(), found, weights.to(found.dtype()))).abs() > noise).nonzero();
  if (wrong.numel() > 0)
    fail(op, "the pattern lacks an entry in ", column_name, ' ', wrong[0].item<int64_t>(),
         " that is not zero");
}

Tensor recover(std::string_view op, Linearization f, const Tensor& pattern, bool create_graph) {
  const Tensor& x = f.inputs()[0];
  const Tensor y = f.value();
  const sparse::Matrix whole = as_matrix(op, pattern);
  if (whole.rows() != dense_of(op, y).numel() || whole.columns() != x.numel()) {
    fail(op, "the pattern must have shape ", IntArrayRef({y.numel(), x.numel()}), ", not ",
         pattern.sizes());
  }
  check_same_device(op, x.device(), pattern.device());

  const AutoGradMode mode(create_graph);
  const bool by_column = goes_by_column(whole);
  const sparse::Matrix matrix = by_column ? whole.t() : whole;
  const auto combine_rows = [&](const Tensor& weights) {
    const Tensor sum = by_column ? f.push_forward({weights.view(x.sizes())})
                                 : f.pull_back(weights.view(y.sizes()))[0];
    return sum.flatten().to(x.dtype());
  };

  const sparse::Colouring colouring = sparse::colour_rows(matrix);
  std::vector<Tensor> parts = {x.new_empty(0)};
  for (int64_t colour = 0; colour < colouring.count; ++colour) {
    const int64_t start = colouring.starts[colour];
    const DenseTensor entries =
        dense::slice(colouring.entries, 0, start, colouring.starts[colour + 1] - start);
    parts.push_back(take_distinct(combine_rows(Tensor(colouring.of_row) == colour),
                                  dense::take_rows(matrix.column_of_each(), entries)));
  }
  const Tensor values = put_distinct(cat(parts), colouring.entries, pattern.nnz());
  check_pattern(op, matrix, values, combine_rows, by_column ? "row" : "column");
  return pattern.with_values(values);
}

Linearization linearize(std::string_view op, const std::function<Tensor(const Tensor&)>& f,
                        const Tensor& x, bool create_graph) {
  dense_of(op, x);
  check_floating(op, x);
  return {op, [&](const variable_list& inputs) { return f(inputs[0]); }, {x}, create_graph};
}

}  // namespace

Tensor sparse_jacobian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                       const Tensor& pattern, bool create_graph) {
  constexpr std::string_view kOp = "sparse_jacobian";
  return recover(kOp, linearize(kOp, f, x, create_graph), pattern, create_graph);
}

Tensor sparse_hessian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                      const Tensor& pattern, bool create_graph) {
  constexpr std::string_view kOp = "sparse_hessian";
  return recover(kOp, linearize(kOp, f, x, create_graph).gradient(0), pattern, create_graph);
}

int64_t count_colors(const Tensor& pattern) {
  const sparse::Matrix matrix = as_matrix("count_colors", pattern);
  return sparse::colour_rows(goes_by_column(matrix) ? matrix.t() : matrix).count;
}

}  // namespace lacuna::autograd
