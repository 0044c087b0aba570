#include "lacuna/tensor/ops/reduce.h"

#include "lacuna/tensor/error.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::dense {
namespace {

// Folds the adjacent dimensions from `first` to `last` of a contiguous tensor.
DenseTensor reduce_run(std::string_view op, Fold fold, const DenseTensor& x, int64_t first,
                       int64_t last) {
  const int64_t length = product(x.sizes().slice(first, last - first + 1));
  if (length == 0 && fold != Fold::kSum) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  Dims sizes = x.sizes().dims();
  for (int64_t dim = first; dim <= last; ++dim) sizes[dim] = 1;
  if (x.numel() == 0) return zeros(sizes, compute_dtype(x.dtype()), x.device());

  DenseTensor out = DenseTensor::empty(sizes, compute_dtype(x.dtype()), x.device());
  const Launch launch(op, x.device());
  launch->reduce({.fold = fold,
                  .out = launch.write(out),
                  .in = launch.read(x),
                  .outer = product(x.sizes().slice(0, first)),
                  .length = length,
                  .inner = product(x.sizes().slice(last + 1))});
  return out;
}

// `x` with `dim` swapped to the end, contiguous and in its compute dtype.
DenseTensor as_rows(const DenseTensor& x, int64_t dim) {
  return contiguous(transpose(x, dim, -1), compute_dtype(x.dtype()));
}

int64_t row_length(const DenseTensor& rows) { return rows.dim() > 0 ? rows.sizes().back() : 1; }

}  // namespace

DenseTensor reduce(std::string_view op, Fold fold, const DenseTensor& x, IntArrayRef dims) {
  if (dims.empty()) return clone(x, compute_dtype(x.dtype()));
  DenseTensor result = contiguous(x);
  for (size_t end = dims.size(); end > 0;) {
    size_t begin = end - 1;
    while (begin > 0 && dims[begin - 1] + 1 == dims[begin]) --begin;
    result = reduce_run(op, fold, result, dims[begin], dims[end - 1]);
    end = begin;
  }
  return result;
}

DenseTensor softmax(const DenseTensor& x, int64_t dim, bool logarithm) {
  const DenseTensor rows = as_rows(x, dim);
  const DenseTensor out = rows.new_empty(rows.sizes());
  if (out.numel() > 0) {
    const Launch launch("softmax", x.device());
    const int64_t length = row_length(rows);
    launch->softmax({launch.write(out), launch.read(rows), x.numel() / length, length, logarithm});
  }
  return contiguous(transpose(out, dim, -1), x.dtype());
}

DenseTensor top_k(const DenseTensor& x, int64_t k, int64_t dim, bool largest) {
  const DenseTensor rows = as_rows(x, dim);
  Dims sizes = rows.sizes().dims();
  if (!sizes.empty()) sizes.back() = k;
  const DenseTensor out = DenseTensor::empty(sizes, kLong, x.device());
  if (out.numel() > 0) {
    const Launch launch("topk", x.device());
    const int64_t length = row_length(rows);
    launch->top_k({launch.write(out).as<int64_t>(), launch.read(rows), x.numel() / length, length,
                   k, largest});
  }
  return contiguous(transpose(out, dim, -1));
}

}  // namespace lacuna::dense
