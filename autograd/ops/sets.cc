#include "lacuna/autograd/ops/sets.h"

#include <array>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/sort.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// The order of a vector's elements. Integers are sorted by only as many bits as their range has.
DenseTensor ascending_order(const Tensor& flat) {
  constexpr std::string_view kOp = "unique";
  if (!flat.is_floating_point() && flat.numel() > 0) {
    const auto low = flat.amin().item<int64_t>();
    if (int64_t range = 0;
        !__builtin_sub_overflow(flat.amax().item<int64_t>(), low, &range) && range < INT64_MAX)
      return dense::sort_keys(dense_of(kOp, flat.to(kLong) - low), range + 1).order;
  }
  return dense::sorted_order(dense_of(kOp, flat), 0, /*descending=*/false);
}

// The runs of equal elements of `x`, when they are taken in an order, or as they come.
std::tuple<Tensor, Tensor, Tensor> runs_of(std::string_view op, const Tensor& x, bool sorts) {
  const Traced traced(op);
  const Tensor flat = Tensor(dense_of(op, x)).flatten();
  const int64_t count = flat.numel();
  if (count == 0) return {flat.clone(), x.new_empty(x.sizes(), kLong), x.new_empty(0, kLong)};
  const DenseTensor order = sorts ? ascending_order(flat) : DenseTensor();
  const Tensor sorted = take_distinct(flat, order);
  const Tensor bounds = pad(sorted.slice(0, 1) != sorted.slice(0, 0, -1), {1, 1}, "constant", true);
  const DenseTensor offsets = dense::true_positions(dense_of(op, bounds));
  return {take_distinct(sorted, dense::slice(offsets, 0, 0, offsets.numel() - 1)),
          shaped(Tensor(dense::label_segments(offsets, count, order)).to(kLong), x.sizes()),
          Tensor(dense::segment_lengths(offsets)).to(kLong)};
}

DType common_dtype(std::string_view op, const Tensor& a, const Tensor& b) {
  if (!is_number(b)) check_same_device(op, dense_of(op, a).device(), dense_of(op, b).device());
  const DType dtype = dense::result_type(std::array{&dense_of(op, a), &dense_of(op, b)});
  check_numbers_fit(op, dtype, b);
  return dtype;
}

Tensor search_sorted(std::string_view op, const Tensor& sorted, const Tensor& values,
                     bool out_int32, bool right) {
  const Traced traced(op);
  const DType dtype = common_dtype(op, sorted, values);
  const int64_t rank = sorted.dim();
  if (rank == 0 || (rank > 1 && (values.dim() != rank || values.sizes().slice(0, rank - 1) !=
                                                             sorted.sizes().slice(0, rank - 1)))) {
    fail(op, "sequences of shape ", sorted.sizes(), " do not fit values of shape ", values.sizes());
  }
  if (out_int32) checked_fit(op, sorted.size(-1), kInt);
  const Tensor wanted = is_number(values) ? sorted.new_full({}, values.item(), dtype) : values;
  return Tensor(dense::search_rows(dense_of(op, sorted), dense_of(op, wanted), dtype, right))
      .to(out_int32 ? kInt : kLong);
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> unique(const Tensor& x) {
  return runs_of("unique", x, /*sorts=*/true);
}

std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& x) {
  return runs_of("unique_consecutive", x, /*sorts=*/false);
}

Tensor bincount(const Tensor& x, const Tensor& weights, int64_t minlength) {
  constexpr std::string_view kOp = "bincount";
  const Traced traced(kOp);
  check_dim(kOp, "the numbers", x, 1);
  if (is_floating_point(dense_of(kOp, x).dtype()))
    fail(kOp, "expected integers, but got ", x.dtype());
  checked_numel(kOp, minlength);
  const int64_t largest = x.numel() > 0 ? x.amax().item<int64_t>() : -1;
  const int64_t bins = larger(smaller(largest, INT64_MAX - 1) + 1, minlength);
  const DenseTensor index = dense::checked_indices(
      kOp, "the numbers", dense_of(kOp, x.to(promote_types(x.dtype(), kInt))), bins);
  if (!weights.defined()) {
    const DenseTensor counts = dense::zeros(bins, kLong, x.device());
    return dense::try_fold_at(Fold::kSum, counts, {}, index)
               ? Tensor(counts)
               : put_summed(x.new_ones(x.sizes(), kLong), index, bins);
  }
  if (dense_of(kOp, weights).sizes() != x.sizes())
    fail(kOp, "there are ", x.numel(), " numbers, but the weights have shape ", weights.sizes());
  check_same_device(kOp, x.device(), weights.device());
  return put_summed(weights.is_floating_point() ? weights : weights.to(kDouble), index, bins);
}

Tensor searchsorted(const Tensor& sorted, const Operand& values, bool out_int32, bool right) {
  return search_sorted("searchsorted", sorted, *values, out_int32, right);
}

Tensor bucketize(const Operand& values, const Tensor& boundaries, bool out_int32, bool right) {
  check_dim("bucketize", "the boundaries", boundaries, 1);
  return search_sorted("bucketize", boundaries, *values, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool assume_unique, bool invert) {
  constexpr std::string_view kOp = "isin";
  const Traced traced(kOp);
  if (elements.is_sparse()) {
    if (isin(elements.new_zeros(1), test_elements, assume_unique, invert).item<bool>())
      fail_would_fill(kOp, elements);
    return elements.with_values(isin(elements.values(), test_elements, assume_unique, invert));
  }
  const DType dtype = common_dtype(kOp, test_elements, elements);
  const Tensor tests = constant(kOp, test_elements).flatten().to(dtype);
  if (tests.numel() == 0) return elements.new_full(elements.sizes(), invert, kBool);
  const Tensor sorted = take_distinct(tests, ascending_order(tests));
  const Tensor wanted = constant(kOp, elements).flatten().to(dtype);
  // Without the last element in the search, every position found can be read.
  const Tensor nearest = take(sorted, dense_of(kOp, searchsorted(sorted.slice(0, 0, -1), wanted)));
  return shaped(invert ? nearest != wanted : nearest == wanted, elements.sizes());
}

Tensor Tensor::bincount(const Tensor& weights, int64_t minlength) const {
  return lacuna::bincount(*this, weights, minlength);
}

}  // namespace lacuna
