#include "lacuna/autograd/ops/attention.h"

#include <cmath>
#include <utility>
#include <vector>

#include "lacuna/autograd/internal/attention.h"
#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Queries, keys and values that have been checked, and the leading sizes to which they broadcast.
struct AttentionOperands {
  AttentionOperands(const char* op, Tensor query, Tensor key, Tensor value,
                    const AttentionOptions& options)
      : q(std::move(query)), k(std::move(key)), v(std::move(value)) {
    for (const Tensor& x : {q, k, v}) {
      check_floating(op, x);
      check_same_dtype_and_device(op, q, x);
      if (dense_of(op, x).dim() < (options.enable_gqa ? 3 : 2))
        fail(op, "shape ", x.sizes(), " has too few dimensions");
    }
    if (q.size(-1) != k.size(-1) || k.size(-2) != v.size(-2))
      fail(op, "the shapes of the queries, keys and values, ", q.sizes(), ", ", k.sizes(), " and ",
           v.sizes(), ", are not [..., L, E], [..., S, E] and [..., S, V]");
    if (!(options.dropout_p >= 0 && options.dropout_p <= 1))
      fail(op, "dropout_p must be in [0, 1], not ", options.dropout_p);
    batch = leading(q).dims();
    for (Tensor* x : {&k, &v}) {
      if (options.enable_gqa) *x = for_each_query_head(op, *x);
      batch = broadcast_sizes(op, batch, leading(*x));
    }
    scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(larger(q.size(-1), 1))));
  }

  static IntArrayRef leading(const Tensor& x) { return x.sizes().slice(0, x.dim() - 2); }
  Dims score_sizes() const { return concat(batch, {q.size(-2), k.size(-2)}); }

  Tensor for_each_query_head(const char* op, const Tensor& x) const {
    if (x.size(-3) == 0 || q.size(-3) % x.size(-3) != 0)
      fail(op, x.size(-3), " heads cannot serve ", q.size(-3), " heads of queries");
    return x.size(-3) == q.size(-3) ? x : x.repeat_interleave(q.size(-3) / x.size(-3), -3);
  }

  void check_mask(const char* op, const Tensor& mask) const {
    if (!mask.defined()) return;
    if (mask.dtype() != kBool && !mask.is_floating_point())
      fail(op, "a mask must be Bool or floating-point, not ", mask.dtype());
    if (!broadcasts_to(mask.sizes(), score_sizes()))
      fail(op, "a mask of shape ", mask.sizes(), " does not broadcast to ",
           IntArrayRef(score_sizes()));
    check_same_device(op, q.device(), mask.device());
  }

  Tensor q;
  Tensor k;
  Tensor v;
  Dims batch;
  double scale;
};

// A dense mask as numbers to add.
Tensor as_bias(const Tensor& mask, DType dtype) {
  return mask.dtype() == kBool ? where(mask, mask.new_zeros({}, dtype), -HUGE_VAL) : mask.to(dtype);
}

Tensor sum_of_defined(const Tensor& a, const Tensor& b) {
  return !a.defined() ? b : !b.defined() ? a : a + b;
}

Tensor dense_attention(const AttentionOperands& x, const Tensor& mask, const Tensor& key_mask,
                       const AttentionOptions& options) {
  const DType dtype = compute_dtype(x.q.dtype());
  const auto operand = [](const Tensor& y) { return autocasts(y.dtype()) ? y : unrounded(y); };
  const auto attend_to = [&](const Tensor& queries, const Tensor& keys, const Tensor& values,
                             const Tensor& bias) {
    const Tensor scores = sum_of_defined(matmul(queries, keys.transpose(-2, -1)), bias);
    return matmul(dropout(scores.softmax(-1), options.dropout_p), values);
  };
  Tensor bias;
  for (const Tensor& each : {mask, key_mask}) {
    if (each.defined()) bias = sum_of_defined(bias, as_bias(each, dtype));
  }
  const Tensor queries = unrounded(x.q) * x.scale;
  const Tensor keys = operand(x.k);
  const Tensor values = operand(x.v);
  if (!options.is_causal) return attend_to(queries, keys, values, bias);

  // A band of queries needs no keys after its last position, which saves up to 3/8 of the scores.
  constexpr int64_t kMostBands = 4;
  constexpr int64_t kNarrowestBand = 64;
  const int64_t height = larger(ceil_div(queries.size(-2), kMostBands), kNarrowestBand);
  if (bias.defined())
    bias =
        bias.expand(broadcast_sizes("attention", bias.sizes(), {queries.size(-2), keys.size(-2)}));
  std::vector<Tensor> bands = queries.split(height, -2);
  for (int64_t first = 0; Tensor& band : bands) {
    const int64_t end = first + band.size(-2);
    const Tensor seen = keys.slice(-2, 0, end);
    const Tensor later = band.new_full({band.size(-2), seen.size(-2)}, -HUGE_VAL).triu(first + 1);
    band = attend_to(band, seen, values.slice(-2, 0, end),
                     bias.defined() ? later + bias.slice(-2, first, end).slice(-1, 0, end) : later);
    first = end;
  }
  return bands.size() == 1 ? bands[0] : cat(bands, -2);
}

// A mask's values as a bias, or undefined if they are known to hide nothing.
Tensor bias_of_entries(const Tensor& values, DType dtype) {
  return values.dtype() == kBool && values.is_cpu() && values.all().item<bool>()
             ? Tensor()
             : as_bias(values, dtype);
}

// A mask that all planes share is walked once for each. Masks that differ are put along the
// diagonal of one matrix, which makes all planes one.
Tensor sparse_attention(const char* op, const AttentionOperands& x, const Tensor& given,
                        const Tensor& key_mask, const AttentionOptions& options) {
  const DType dtype = compute_dtype(x.q.dtype());
  const Dims sides = {x.q.size(-2), x.k.size(-2)};
  const int64_t planes = product(x.batch);
  const bool is_shared = given.dim() <= 2 || product(AttentionOperands::leading(given)) == 1;
  Tensor mask = with_sparse_dim(op, given, given.dim());
  if (is_shared && mask.dim() > 2) mask = mask.reshape(mask.sizes().slice(mask.dim() - 2));
  if (!is_shared) mask = mask.expand(x.score_sizes()).reshape(concat(planes, sides));
  if (is_shared && mask.sizes() != sides) mask = mask.expand(sides);
  if (!is_shared) mask = block_diagonal(mask);

  const sparse::Matrix matrix = as_matrix(op, mask);
  Tensor bias = bias_of_entries(mask.values(), dtype);
  if (options.is_causal) {
    const auto within = [](const DenseTensor& index, int64_t size) {
      return Tensor(index) % larger(size, 1);
    };
    bias = sum_of_defined(bias, as_bias(within(matrix.column_of_each(), sides[1]) <=
                                            within(matrix.t().column_of_each(), sides[0]),
                                        dtype));
  }

  const int64_t heads = is_shared && !x.batch.empty() ? x.batch.back() : 1;
  const Dims grid = {is_shared && !x.batch.empty()
                         ? product(IntArrayRef(x.batch).slice(0, x.batch.size() - 1))
                         : 1,
                     heads};
  const auto by_head = [&](const Tensor& y) {
    const IntArrayRef matrix_sizes = y.sizes().slice(y.dim() - 2);
    return y.to(dtype)
        .expand(concat(x.batch, matrix_sizes))
        .reshape(concat(grid, {y.size(-2) * (is_shared ? 1 : planes), y.size(-1)}));
  };
  if (key_mask.defined()) {
    const Tensor of_keys =
        by_head(as_bias(key_mask, dtype).expand(concat(x.batch, {1, sides[1]})).transpose(-2, -1));
    bias = sum_of_defined(bias, take(of_keys.squeeze(3), matrix.column_of_each(), 2));
  }
  const Dims each_entry = concat(grid, mask.nnz());
  const Tensor y =
      attend(op, {.matrix = matrix,
                  .queries = by_head(x.q),
                  .keys = by_head(x.k),
                  .values = by_head(x.v),
                  .bias = bias.defined() ? bias.expand(each_entry) : bias,
                  .dropout = options.dropout_p > 0
                                 ? dropout(x.q.new_ones(each_entry, dtype), options.dropout_p)
                                 : Tensor(),
                  .scale = x.scale});
  return shaped(y, concat(x.batch, {sides[0], x.v.size(-1)}));
}

}  // namespace

Tensor internal::masked_attention(const char* op, const Tensor& query, const Tensor& key,
                                  const Tensor& value, const Tensor& mask, const Tensor& key_mask,
                                  const AttentionOptions& options) {
  const Traced traced(op);
  const AttentionOperands x(op, query, key, value, options);
  x.check_mask(op, mask);
  x.check_mask(op, key_mask);
  const Tensor y = mask.defined() && mask.is_sparse()
                       ? sparse_attention(op, x, mask, key_mask, options)
                       : dense_attention(x, mask, key_mask, options);
  return autocasts(query.dtype()) ? y : y.to(query.dtype());
}

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Tensor& mask, const AttentionOptions& options) {
  return masked_attention("scaled_dot_product_attention", query, key, value, mask, {}, options);
}

}  // namespace lacuna
