#include "lacuna/autograd/internal/sparse_ranking.h"

#include <string_view>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/sort.h"

namespace lacuna::internal {

namespace {

// The first k unstored elements of a row with d entries are among its first d + k. So once those
// are stored, no other zero can be among the k best.
Tensor with_leading_zeros(const Tensor& matrix, int64_t k) {
  constexpr std::string_view kOp = "topk";
  const Tensor degrees(
      dense::segment_lengths(sparse_of(kOp, matrix).sparsity().pattern().offsets()));
  const Tensor offsets = pad(minimum(degrees.to(kLong) + k, matrix.size(1)).cumsum(0), {1, 0});
  const auto count = offsets[-1].item<int64_t>();
  const DenseTensor rows = dense::label_segments(dense_of(kOp, offsets), count);
  const Tensor columns = arange(count, matrix.device()) - take(offsets, rows);
  const Pattern leading = Pattern::from_offsets(
      dense::cast(dense_of(kOp, offsets), dense::index_dtype(count)),
      dense::cast(dense_of(kOp, columns), dense::index_dtype(matrix.size(1))), matrix.size(1));
  return matrix + make_sparse({leading, kSparseCsr}, matrix.new_zeros(count));
}

}  // namespace

Tensor as_sparse_rows(const Tensor& x, int64_t dim) {
  const Tensor moved = with_sparse_dim("topk", x, x.dim()).movedim(dim, -1);
  return to_layout(moved.reshape({product(moved.sizes().slice(0, x.dim() - 1)), x.size(dim)}),
                   kSparseCsr);
}

DenseTensor best_entries(const Pattern& matrix, const DenseTensor& values, int64_t k,
                         bool largest) {
  const int64_t rows = matrix.sizes()[0];
  const DenseTensor by_value = dense::sorted_order(values, 0, largest);
  const DenseTensor by_row =
      dense::sort_keys(dense::take_rows(matrix.coordinate(0), by_value), rows).order;
  const Tensor starts = Tensor(matrix.offsets()).narrow(0, 0, rows).unsqueeze(1);
  const Tensor best = (starts + arange(k, values.device())).flatten();
  return dense::take_rows(by_value, dense::take_rows(by_row, dense_of("topk", best)));
}

std::tuple<Tensor, Tensor> sparse_top_k(const Tensor& x, int64_t k, int64_t dim, bool largest) {
  const Tensor candidates = with_leading_zeros(as_sparse_rows(x, dim), k);
  const SparseTensor& stored = sparse_of("topk", candidates);
  const Pattern& pattern = stored.sparsity().pattern();
  const DenseTensor best = best_entries(pattern, stored.values(), k, largest);
  Dims sizes = x.sizes().dims();
  sizes.erase(dim);
  const auto arranged = [&](const Tensor& flat) {
    return flat.reshape(concat(sizes, k)).movedim(-1, dim).clone();
  };
  return {arranged(take_distinct(candidates.values(), best)),
          arranged(Tensor(dense::take_rows(pattern.coordinate(1), best)).to(kLong))};
}

}  // namespace lacuna::internal
