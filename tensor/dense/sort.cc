#include "lacuna/tensor/dense/sort.h"

#include "lacuna/tensor/dense/along_rows.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::dense {
namespace {

constexpr int64_t kLargestCheapHeap = 32;
constexpr int64_t kShortestRadixSort = 128;

}  // namespace

DenseTensor top_k(const DenseTensor& x, int64_t k, int64_t dim, bool largest) {
  // A heap pays only while it keeps a small part of the row, and CUDA's tournament for a small k.
  if (k > kLargestCheapHeap && (x.device().is_cuda() || k > x.size(dim) / kLargestCheapHeap)) {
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

DenseTensor kth_smallest(const DenseTensor& x, int64_t k, int64_t dim) {
  if (x.dim() == 0) return zeros({}, kLong, x.device());
  const DenseTensor rows = as_rows(x, dim);
  const DenseTensor out =
      DenseTensor::empty(concat(rows.sizes().slice(0, x.dim() - 1), 1), kLong, x.device());
  const Launch launch("kthvalue", x.device());
  const bool is_done = launch->try_select({launch.write(out).as<int64_t>(), launch.read(rows),
                                           out.numel(), x.size(dim), k, /*largest=*/false});
  return clone(transpose(
      is_done ? out : slice(top_k(rows, k, x.dim() - 1, /*largest=*/false), x.dim() - 1, k - 1, 1),
      dim, -1));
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

DenseTensor search_rows(const DenseTensor& sorted, const DenseTensor& wanted, DType dtype,
                        bool counts_equals) {
  DenseTensor out = DenseTensor::empty(wanted.sizes(), kLong, wanted.device());
  if (out.numel() == 0) return out;
  const DenseTensor rows = contiguous(cast(sorted, dtype), compute_dtype(dtype));
  const DenseTensor values = contiguous(cast(wanted, dtype), compute_dtype(dtype));
  const Launch launch("searchsorted", out.device());
  visit_compute_dtype(dtype, [&]<class T>(T) {
    launch->for_each(
        out.numel(),
        fn::SearchRow<T>{launch.write(out).as<int64_t>(), launch.read(rows).as<T>(),
                         sorted.sizes().back(), launch.read(values).as<T>(),
                         sorted.dim() > 1 ? wanted.sizes().back() : out.numel(), counts_equals});
  });
  return out;
}

}  // namespace lacuna::dense
