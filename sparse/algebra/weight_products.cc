#include "lacuna/sparse/algebra/weight_products.h"

#include <cmath>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/map_reduce.h"

namespace lacuna::sparse {
namespace {

Tokens tokens_of(const DenseTensor& x, Along along) {
  const int64_t count = along == Along::kLast ? x.size(0) : product(x.sizes().slice(1));
  return {count, along == Along::kLast || count == 1};
}

WeightKernel kernel_for(const Matrix& matrix, const DenseTensor& x, Along along,
                        bool is_gradient = false) {
  const EntryList& entries = matrix.entries;
  if (!entries.is_canonical() || !is_floating_point(x.dtype()) || entries.count() == 0 ||
      x.numel() == 0)
    return WeightKernel::kNone;
  const Tokens tokens = tokens_of(x, along);
  const WeightKernel kernel =
      backend_of(x.device())
          .weight_kernel({.rows = entries.sizes()[0],
                          .columns = entries.sizes()[1],
                          .entries = entries.count(),
                          .tokens = tokens.count,
                          .dtype = compute_dtype(x.dtype()),
                          .tokens_are_rows = tokens.are_rows,
                          .product = is_gradient         ? WeightProduct::kGradient
                                     : matrix.transposed ? WeightProduct::kTransposed
                                                         : WeightProduct::kPlain});
  // One column gains nothing from a panel.
  return along == Along::kFirst && tokens.count == 1 && kernel == WeightKernel::kPanels
             ? WeightKernel::kNone
             : kernel;
}

WeightPattern weight_pattern(const Launch& launch, const EntryList& entries) {
  return {.plans = &entries.plans(),
          .offsets = launch.read(entries.offsets()),
          .column_of_each = launch.read(entries.coordinate(1)),
          .rows = entries.sizes()[0],
          .columns = entries.sizes()[1],
          .entries = entries.count()};
}

bool is_all_finite(const DenseTensor& x) {
  return std::isfinite(
      dense::item(dense::sum_of<fn::Copy>("matmul", wrap_dims("matmul", {}, x.dim()), 1, x))
          .to<double>());
}

}  // namespace

bool has_weight_kernel(const Matrix& matrix, const DenseTensor& x) {
  return kernel_for(matrix, x, Along::kFirst) != WeightKernel::kNone;
}

DenseTensor try_weight_product(const Matrix& matrix, const DenseTensor& weights,
                               const DenseTensor& x, Along along) {
  const Tokens tokens = tokens_of(x, along);
  WeightKernel kernel = kernel_for(matrix, x, along);
  if (kernel == WeightKernel::kNone || !weights.defined()) return {};
  // The zeros of a dense strip would turn an infinity that no entry multiplies into NaN.
  if (kernel == WeightKernel::kStrips && !is_all_finite(x)) kernel = WeightKernel::kPanels;

  const bool reorders = kernel == WeightKernel::kPanels;
  const DenseTensor in = readable(x);
  const DenseTensor values =
      dense::contiguous(reorders ? weights_by_row(matrix, weights) : weights, in.dtype());
  const DenseTensor out =
      in.new_empty(along == Along::kLast ? Dims{tokens.count, matrix.rows()}
                                         : concat(matrix.rows(), x.sizes().slice(1)));
  const Launch launch("matmul", x.device());
  backend_of(launch).weight_product(
      {.kernel = kernel,
       .out = launch.write(out),
       .pattern = weight_pattern(launch, reorders ? by_row(matrix) : matrix.entries),
       .values = launch.read(values),
       .transposed = matrix.transposed && !reorders,
       .in = launch.read(in),
       .tokens = tokens});
  return dense::cast(out, x.dtype());
}

DenseTensor try_weight_gradient(const Matrix& matrix, const DenseTensor& a, const DenseTensor& b,
                                Along along) {
  if (matrix.transposed) return try_weight_gradient(matrix.t(), b, a, along);
  const Tokens tokens = tokens_of(a, along);
  const WeightKernel kernel = kernel_for(matrix, a, along, /*is_gradient=*/true);
  if (kernel == WeightKernel::kNone) return {};
  const DenseTensor left = readable(a);
  const DenseTensor right = dense::contiguous(b, left.dtype());
  const DenseTensor out = left.new_empty(matrix.entries.count());
  const Launch launch("sampled_matmul", a.device());
  backend_of(launch).weight_gradient({.kernel = kernel,
                                      .out = launch.write(out),
                                      .pattern = weight_pattern(launch, matrix.entries),
                                      .left = launch.read(left),
                                      .right = launch.read(right),
                                      .tokens = tokens});
  return dense::cast(out, a.dtype());
}

}  // namespace lacuna::sparse
