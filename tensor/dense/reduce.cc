#include "lacuna/tensor/dense/reduce.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::dense {
namespace {

DenseTensor divided(std::string_view op, DenseTensor x, int64_t divisor) {
  if (divisor != 1) map_into<fn::Div>(op, x, x, number(divisor));
  return x;
}

// Folds the adjacent dimensions from `first` to `last` of a contiguous tensor.
DenseTensor reduce_run(std::string_view op, Fold fold, const DenseTensor& x, int64_t first,
                       int64_t last, int64_t divisor) {
  const int64_t length = product(x.sizes().slice(first, last - first + 1));
  if (length == 0 && (fold == Fold::kMax || fold == Fold::kMin)) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  Dims sizes = x.sizes().dims();
  for (int64_t dim = first; dim <= last; ++dim) sizes[dim] = 1;
  if (x.numel() == 0)
    return divided(
        op, full(sizes, fold == Fold::kProduct ? 1 : 0, compute_dtype(x.dtype()), x.device()),
        divisor);

  DenseTensor out = DenseTensor::empty(sizes, compute_dtype(x.dtype()), x.device());
  const Launch launch(op, x.device());
  launch->reduce({.fold = fold,
                  .out = launch.write(out),
                  .in = launch.read(x),
                  .outer = product(x.sizes().slice(0, first)),
                  .length = length,
                  .inner = product(x.sizes().slice(last + 1)),
                  .divisor = divisor});
  return out;
}

// An expanded dimension repeats one element in memory, so that element is read only once.
std::optional<DenseTensor> try_reduce_expanded(std::string_view op, Fold fold, const DenseTensor& x,
                                               IntArrayRef dims) {
  if (x.is_contiguous()) return std::nullopt;
  Dims distinct = x.sizes().dims();
  Dims sizes = distinct;
  int64_t copies = 1;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    const bool is_folded = std::ranges::binary_search(dims, dim);
    if (is_folded) sizes[dim] = 1;
    if (x.stride(dim) != 0 || (is_folded && fold == Fold::kProduct)) continue;
    distinct[dim] = 1;
    if (is_folded) copies *= x.size(dim);
  }
  if (x.sizes() == distinct) return std::nullopt;
  const DenseTensor folded =
      expand(reduce(op, fold, x.as_strided(distinct, x.strides().dims()), dims), sizes);
  return map<fn::Mul>(op, folded, number(fold == Fold::kSum ? copies : 1));
}

}  // namespace

DenseTensor reduce(std::string_view op, Fold fold, const DenseTensor& x, IntArrayRef dims,
                   int64_t divisor) {
  if (dims.empty()) return divided(op, clone(x, compute_dtype(x.dtype())), divisor);
  if (auto result = try_reduce_expanded(op, fold, x, dims))
    return divided(op, *std::move(result), divisor);
  if (const auto memory = MemoryOrder::of(x)) {
    Dims places;
    for (const int64_t dim : dims) places.push_back(memory->place[dim]);
    std::ranges::sort(places);
    return contiguous(
        permute(reduce(op, fold, permute(x, memory->order), places, divisor), memory->place));
  }
  DenseTensor result = contiguous(x);
  for (size_t end = dims.size(); end > 0;) {
    const size_t begin = start_of_last_run(dims.slice(0, end));
    result = reduce_run(op, fold, result, dims[begin], dims[end - 1], begin == 0 ? divisor : 1);
    end = begin;
  }
  return result;
}

size_t start_of_last_run(IntArrayRef dims) {
  size_t start = dims.size() - 1;
  while (start > 0 && dims[start - 1] + 1 == dims[start]) --start;
  return start;
}

}  // namespace lacuna::dense
