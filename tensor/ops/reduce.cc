#include "lacuna/tensor/ops/reduce.h"

#include <algorithm>

#include "lacuna/tensor/error.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/rows.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::dense {
namespace {

constexpr int64_t kLargestCheapHeap = 32;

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
  if (const auto memory = MemoryOrder::of(x)) {
    Dims places;
    for (const int64_t dim : dims) places.push_back(memory->place[dim]);
    std::ranges::sort(places);
    return contiguous(permute(reduce(op, fold, permute(x, memory->order), places), memory->place));
  }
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
  // A heap pays only while it keeps a small part of the row.
  if (k > kLargestCheapHeap && k > x.size(dim) / kLargestCheapHeap) {
    return contiguous(slice(sorted_order(x, dim, largest), dim, 0, k));
  }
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

DenseTensor sorted_order(const DenseTensor& x, int64_t dim, bool descending) {
  if (x.numel() <= 1) return zeros(x.sizes(), kLong, x.device());
  const DenseTensor rows = as_rows(x, dim);
  const int64_t length = row_length(rows);
  if (x.numel() / length > INT32_MAX) fail("sort", "shape ", x.sizes(), " has 2^31 or more rows");

  const Launch launch("sort", x.device());
  DenseTensor order;
  for (const bool high_bits : {false, true}) {
    if (!high_bits && rows.dtype() == kFloat) continue;
    const DenseTensor keys = DenseTensor::empty(x.numel(), kLong, x.device());
    visit_compute_dtype(rows.dtype(), [&]<class T>(T) {
      launch->for_each(x.numel(),
                       fn::SortKey<T>{launch.write(keys).as<int64_t>(), launch.read(rows).as<T>(),
                                      launch.read(order), length, high_bits, descending});
    });
    const DenseTensor moves = sort_keys(keys, (high_bits ? x.numel() / length : 1) << 32).order;
    order = order.defined() ? take_rows(order, moves) : moves;
  }
  if (length < x.numel()) order = unravel(order, length, x.numel()).second;
  return contiguous(transpose(reshape(order, rows.sizes()), dim, -1), kLong);
}

DenseTensor running_sums(const DenseTensor& x, int64_t dim, bool reversed) {
  if (x.numel() <= 1) return clone(x, compute_dtype(x.dtype()));
  const DenseTensor in = contiguous(x, compute_dtype(x.dtype()));
  DenseTensor out = in.new_empty(x.sizes());
  const Launch launch("cumsum", x.device());
  visit_compute_dtype(x.dtype(), [&]<class T>(T) {
    using Scan = fn::ScanPiece<T>;
    using Total = Scan::Total;
    Dims pieces = x.sizes().dims();
    pieces[dim] = ceil_div(x.size(dim), Scan::kWork);
    Scan scan = {nullptr, nullptr,     launch.read(in).as<T>(),
                 nullptr, x.size(dim), product(x.sizes().slice(dim + 1)),
                 reversed};
    DenseTensor carries;
    if (pieces[dim] > 1) {
      const DenseTensor totals = DenseTensor::empty(pieces, kDTypeOf<Total>, x.device());
      scan.totals = launch.write(totals).as<Total>();
      launch->for_each(totals.numel(), scan);
      carries = running_sums(totals, dim);
    }
    scan.out = launch.write(out).as<T>();
    scan.totals = nullptr;
    scan.carries = launch.read(carries).as<Total>();
    launch->for_each(product(pieces), scan);
  });
  return out;
}

}  // namespace lacuna::dense
