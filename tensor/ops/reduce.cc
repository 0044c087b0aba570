#include "lacuna/tensor/ops/reduce.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "lacuna/tensor/error.h"
#include "lacuna/tensor/launch.h"
#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/indices.h"
#include "lacuna/tensor/ops/map.h"
#include "lacuna/tensor/ops/rows.h"
#include "lacuna/tensor/ops/views.h"

namespace lacuna::dense {
namespace {

constexpr int64_t kLargestCheapHeap = 32;
constexpr int64_t kShortestRadixSort = 128;

// Folds the adjacent dimensions from `first` to `last` of a contiguous tensor.
DenseTensor reduce_run(std::string_view op, Fold fold, const DenseTensor& x, int64_t first,
                       int64_t last) {
  const int64_t length = product(x.sizes().slice(first, last - first + 1));
  if (length == 0 && (fold == Fold::kMax || fold == Fold::kMin)) {
    fail(op, "there is nothing to choose from along an empty dimension of shape ", x.sizes());
  }
  Dims sizes = x.sizes().dims();
  for (int64_t dim = first; dim <= last; ++dim) sizes[dim] = 1;
  if (x.numel() == 0)
    return full(sizes, fold == Fold::kProduct ? 1 : 0, compute_dtype(x.dtype()), x.device());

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

// A dimension along which a tensor was expanded has one element, however long it is.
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

// `x` with `dim` swapped to the end, contiguous and in its compute dtype.
DenseTensor as_rows(const DenseTensor& x, int64_t dim) {
  return contiguous(transpose(x, dim, -1), compute_dtype(x.dtype()));
}

int64_t row_length(const DenseTensor& rows) { return rows.dim() > 0 ? rows.sizes().back() : 1; }

}  // namespace

DenseTensor reduce(std::string_view op, Fold fold, const DenseTensor& x, IntArrayRef dims) {
  if (dims.empty()) return clone(x, compute_dtype(x.dtype()));
  if (auto result = try_reduce_expanded(op, fold, x, dims)) return *std::move(result);
  if (const auto memory = MemoryOrder::of(x)) {
    Dims places;
    for (const int64_t dim : dims) places.push_back(memory->place[dim]);
    std::ranges::sort(places);
    return contiguous(permute(reduce(op, fold, permute(x, memory->order), places), memory->place));
  }
  DenseTensor result = contiguous(x);
  for (size_t end = dims.size(); end > 0;) {
    const size_t begin = start_of_last_run(dims.slice(0, end));
    result = reduce_run(op, fold, result, dims[begin], dims[end - 1]);
    end = begin;
  }
  return result;
}

size_t start_of_last_run(IntArrayRef dims) {
  size_t start = dims.size() - 1;
  while (start > 0 && dims[start - 1] + 1 == dims[start]) --start;
  return start;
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
  if (x.size(dim) <= kLargestCheapHeap && x.numel() < kShortestRadixSort)
    return top_k(x, x.size(dim), dim, descending);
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
    const int64_t inner = product(x.sizes().slice(dim + 1));
    // A CPU is best at long runs of neighbours, and a GPU needs many threads.
    const int64_t piece = x.device().is_cpu() && inner == 1 ? 4096 : 64;
    Dims pieces = x.sizes().dims();
    pieces[dim] = ceil_div(x.size(dim), piece);
    Scan scan = {nullptr,     nullptr, launch.read(in).as<T>(),     nullptr,
                 x.size(dim), inner,   smaller(piece, x.size(dim)), reversed};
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
