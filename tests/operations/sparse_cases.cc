#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/operations/cases.h"

#ifndef LACUNA_PEER
#include "tests/operations/plain.h"
#endif

namespace table {
namespace {

#ifdef LACUNA_PEER

// libtorch's fastest way to do what reduce_stored does. segment_reduce is slower.
Tensor scatter_stored(const Tensor& a, int64_t dim, const char* reduce) {
  const Tensor values = a.values();
  const Tensor places = a.indices()[1 - dim];
  Shape sizes = a.sizes().vec();
  sizes.erase(sizes.begin() + dim);
  const Tensor index = (values.dim() > 1 ? places.unsqueeze(1) : places).expand_as(values);
  return values.new_zeros(sizes).scatter_reduce(0, index, values, reduce, false);
}

#else

using enum Reduce;

Terms stored_in_row(const Plain& a, int i) { return OVER_IF(t, a.size(1), a.has(i, t), a(i, t)); }
Terms messages(const Plain& a, const Plain& x, int i, int j) {
  return OVER_IF(t, a.size(1), a.has(i, t), a(i, t) * x(t, j));
}

// A matrix whose diagonal outweighs the rest, so that every solve takes it.
Tensor dominant(const Tensor& a) { return a + 5 * sparse_eye(a.size(0), a.options()); }

Tensor symmetric(const Tensor& a) { return dominant((a + a.t()) / 2); }

enum class Part : uint8_t { kWhole, kSymmetric, kUpper, kUnitLower };

double solved(Part part, const Plain& a, const Plain& b, int row, int column) {
  const auto element = [&](int i, int j) -> double {
    if (part == Part::kUnitLower && j >= i) return i == j;
    if (part == Part::kUpper && j < i) return 0;
    return (part == Part::kSymmetric ? (a(i, j) + a(j, i)) / 2 : a(i, j)) + 5 * (i == j);
  };
  return solution(
      a.size(0), element, [&](int i) { return b.flat(i * (b.count() / a.size(0)) + column); }, row);
}

#endif

}  // namespace

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table
std::vector<Case> sparse_cases(const Sizes& sizes) {
  const auto [m, n, h, q, w] = sizes;
  const Argument s = stored({m, n});
  const Argument tall = stored({n, h});
  const Argument system = stored({m, m});
  const Argument vector = stored({n}, 1);
  const Argument blocks = stored({m, n, 2});  // with a trailing dense dimension
  const Argument batch = stored({2, m, n}, 3);
  const Argument d = strided({m, n});
  const Argument right = strided({n, w});
  const Argument sides = strided({m, w});
  const Shape same = {m, n};
  // clang-format off
  return {
      // Conversions.
      {"to_dense", {s}, OP(a.to_dense()), same, IS(a)},
      {"to_dense_blocks", {blocks}, OP(a.to_dense()), {m, n, 2}, IS(a)},
      {"to_sparse", {s}, OP(a.to_sparse()), same, IS(a), kOfStored | kInCsr},
      {"to_sparse_csr", {s}, OP(a.to_sparse_csr()), same, IS(a), kOfStored | kOnGraphs},
      {"to_sparse_csc", {s}, OP(a.to_sparse_csc()), same, IS(a), kOfStored},
      {"with_values", {s}, LACUNA(a.with_values(a.values().exp())), TORCH(sparse_coo_tensor(a.indices(), a.values().exp(), a.sizes(), a.options(), true)), same, IS(a.has(i, j) * std::exp(a)), kOfStored},
      {"sparse_mask", {d, s}, OP(a.sparse_mask(b)), same, IS(b.has(i, j) * a), kOfStored},
      {"sparse_mask_of_sparse", {s, s}, OP(a.sparse_mask(b)), same, IS(b.has(i, j) * a), kOfStored},
      {"prune", {s}, LACUNA(prune(a, 0.8)), kNotInTorch, same, IS(a * (std::fabs(a) > 0.8)), kOfStored},
      {"sparse_clone", {s}, OP(a.clone()), same, IS(a)},

      // Shapes, parts and joins.
      {"sparse_transpose", {blocks}, OP(a.transpose(0, 1)), {n, m, 2}, IS(a(j, i, k)), kReorders | kOnGraphs},
      {"sparse_permute", {batch}, OP(a.permute({2, 0, 1})), {n, 2, m}, IS(a(j, k, i)), kReorders},
      {"sparse_reshape", {s}, LACUNA(a.reshape({-1, 2})), kNotInTorch, {m * n / 2, 2}, IS(a.flat(2 * i + j)), kReorders},
      {"sparse_reshape_blocks", {blocks}, LACUNA(a.reshape({-1, 2, 2, 2})), kNotInTorch, {m, 2, 2, 2}, IS(a(i, 2 * j + k, l)), kReorders},
      {"sparse_flatten", {blocks}, LACUNA(a.flatten(1)), kNotInTorch, {m, 2 * n}, IS(a.flat(8 * i + j)), kReorders},
      {"sparse_expand", {stored({m, 1})}, LACUNA(a.expand({2, -1, 2})), TORCH(_sparse_broadcast_to(a, {2, a.size(0), 2})), {2, m, 2}, IS(a)},
      {"sparse_rows", {tall}, OP(a.index_select(0, ids)), {q, h}, IS(a(kIds.at(i), j)), kOnGraphs},
      {"sparse_columns", {blocks}, OP(a.index_select(1, ids)), {m, q, 2}, IS(a(i, kIds.at(j), k))},
      {"sparse_narrow_rows", {s}, LACUNA(a.slice(0, 1)), TORCH(a.narrow_copy(0, 1, a.size(0) - 1)), {std::max<int64_t>(m - 1, 0), n}, IS(a(i + 1, j))},
      {"sparse_slice", {s}, LACUNA(a.slice(0, 0, std::nullopt, 2)), kNotInTorch, {(m + 1) / 2, n}, IS(a(2 * i, j))},
      {"sparse_slice_blocks", {blocks}, OP(a.select(2, 1)), same, IS(a(i, j, 1))},
      {"sparse_rows_select", {stored({n, m}, 1)}, OP(a[2]), {m}, IS(a(2, i))},
      {"sparse_narrow", {s}, LACUNA(a.narrow(1, 1, 3)), TORCH(a.narrow_copy(1, 1, 3)), {m, 3}, IS(a(i, j + 1))},
      {"sparse_select", {s}, OP(a.select(1, 2)), {m}, IS(a(i, 2))},
      {"sparse_split", {s}, LACUNA(nth(a.split(3, 1), 1)), kNotInTorch, {m, 1}, IS(a(i, 3))},
      {"sparse_cat_rows", {s, stored({2, n})}, OP(cat({b, a})), {m + 2, n}, IS(i < 2 ? b(i, j) : a(i - 2, j))},
      {"sparse_cat_columns", {blocks, blocks}, OP(cat({a, b}, 1)), {m, 2 * n, 2}, IS(j < 4 ? a(i, j, k) : b(i, j - 4, k)), kOnGraphs},
      {"sparse_stack", {s, s}, OP(stack({a, b})), {2, m, n}, IS(i == 0 ? a : b)},
      {"sparse_diagonal", {s}, LACUNA(a.diagonal(1)), kNotInTorch, {m}, IS(a(i, i + 1))},
      {"sparse_diagonal_batch", {batch}, LACUNA(a.diagonal(-1, 2, 1)), kNotInTorch, {2, m}, IS(a(i, j, j + 1))},
      {"sparse_diag_of_vector", {vector}, LACUNA(diag(a, 1)), kNotInTorch, {n + 1, n + 1}, IS(j == i + 1 ? a(i) : 0)},
      {"sparse_tril", {s}, LACUNA(a.tril()), kNotInTorch, same, IS(a * (j <= i))},
      {"sparse_triu", {batch}, LACUNA(a.triu(1)), kNotInTorch, {2, m, n}, IS(a * (k > j))},
      {"sparse_pad", {s}, LACUNA(pad(a, {2, -1, 0, 1})), kNotInTorch, {m + 1, n + 1}, IS(i == a.size(0) || j < 2 ? 0 : a(i, j - 2))},
      {"sparse_roll", {s}, LACUNA(a.roll({1, -6}, {0, 1})), kNotInTorch, same, IS(a(wrapped(i - 1, 3), wrapped(j + 6, 4)))},
      {"sparse_flip", {blocks}, LACUNA(a.flip({0, 2})), kNotInTorch, {m, n, 2}, IS(a(2 - i, j, 1 - k))},
      {"sparse_repeat", {s}, LACUNA(a.repeat({2, 2})), kNotInTorch, {2 * m, 2 * n}, IS(a(i % 3, j % 4))},
      {"sparse_repeat_interleave", {stored({m, q})}, LACUNA(a.repeat_interleave(ids, 1)), kNotInTorch, {m, 7}, IS(a(i, std::array{0, 0, 2, 2, 3, 4, 4}.at(j)))},
      {"sparse_block_diag", {s, stored({2, 2})}, LACUNA(block_diag({b, a})), kNotInTorch, {m + 2, n + 2}, IS(i < 2 && j < 2 ? b(i, j) : i < 2 || j < 2 ? 0 : a(i - 2, j - 2))},

      // Indexing.
      {"sparse_index_view", {s}, LACUNA(a.index({Slice(), None, Slice(1, None, 2)})), kNotInTorch, {m, 1, 2}, IS(a(i, 2 * k + 1))},
      {"sparse_index_pairs", {tall}, LACUNA(a.index({ids.unsqueeze(1), ids})), kNotInTorch, {q, q}, IS(a(kIds.at(i), kIds.at(j)))},
      {"sparse_masked_select", {tall}, LACUNA(a.masked_select(arange(3) != 1)), kNotInTorch, {2 * n}, IS(a(i / 2, i % 2 * 2))},
      {"sparse_masked_fill", {s, strided({n})}, LACUNA(a.masked_fill(b < 0, 0)), kNotInTorch, same, IS(a * (b >= 0))},
      {"sparse_index_fill", {s}, LACUNA(a.index_fill(1, ids.slice(0, 0, 2), 0)), kNotInTorch, same, IS(a * (j % 2))},
      {"sparse_index_put", {tall, strided({q})}, LACUNA(a.index_put({ids, 1}, b)), kNotInTorch, {n, h}, IS(j == 1 && i < 3 ? b(std::array{1, 3, 4}.at(i)) : a(i, j))},
      {"sparse_gather", {tall}, LACUNA(a.gather(0, stack({ids, ids % 2}, 1))), kNotInTorch, {q, 2}, IS(a(kIds.at(i) % (j == 0 ? 4 : 2), j))},
      {"sparse_scatter_add", {tall, strided({q, 2})}, LACUNA(a.scatter_add(0, stack({ids, ids}, 1), b)), kNotInTorch, {n, h}, IS(a + (j < 2 ? SUM(t, 5, b(t, j) * (kIds.at(t) == i)) : 0))},
      {"sparse_index_copy", {s, stored({m, q})}, LACUNA(a.index_copy(1, ids, b)), kNotInTorch, same, IS(j < 3 ? b(i, std::array{1, 3, 4}.at(j)) : a(i, j))},
      {"index_add_sparse", {d, stored({m, q})}, LACUNA(a.index_add(1, ids, b)), kNotInTorch, same, IS(a + SUM(t, 5, b(i, t) * (kIds.at(t) == j)))},
      {"sparse_index_add", {s, strided({m, q})}, LACUNA(a.index_add(1, ids, b)), kNotInTorch, same, IS(a + SUM(t, 5, b(i, t) * (kIds.at(t) == j)))},

      // Arithmetic.
      {"sparse_add", {s, s}, OP(a + b), same, IS(a + b), kOnGraphs},
      {"sparse_add_itself", {s}, OP(add(a, a, 2)), same, IS(3 * a)},
      {"sparse_add_other_layout", {s, stored({n, m})}, OP(a - b.t()), same, IS(a - b(j, i))},
      {"sparse_add_dense", {s, strided({n})}, LACUNA(a + b), TORCH(b.expand(a.sizes()) + a), same, IS(a + b)},
      {"dense_sub_sparse", {d, stored({1, n})}, LACUNA(a - b), TORCH(a - _sparse_broadcast_to(b, a.sizes())), same, IS(a - b)},
      {"sparse_mul", {s, s}, OP(a * b), same, IS(a * b), kOnGraphs},
      {"sparse_mul_row", {s, vector}, LACUNA(a * b), kNotInTorch, same, IS(a * b)},
      {"sparse_mul_outer", {stored({m, 1}), stored({1, n})}, LACUNA(a * b), kNotInTorch, same, IS(a * b)},
      {"sparse_mul_batch", {stored({m, 1, 2}), stored({2, 1, n, 1}, 4)}, LACUNA(a * b), kNotInTorch, {2, m, n, 2}, IS(a * b)},
      {"sparse_mul_dense", {blocks, strided({n, 1})}, OP(a * b), {m, n, 2}, IS(a * b)},
      {"dense_mul_sparse", {d, stored({m, 1})}, LACUNA(a * b), TORCH(a * _sparse_broadcast_to(b, a.sizes())), same, IS(a * b)},
      {"sparse_scale", {s, strided({})}, OP(2 * a * b / 3), same, IS(2 * a * b / 3), kSeveralSteps},
      {"sparse_mul_number", {s}, OP(a * 2), same, IS(a * 2), kOnGraphs},
      {"sparse_div", {s, positive({m, 1})}, LACUNA(a / b), kNotInTorch, same, IS(a / b)},
      {"sparse_remainder", {s, positive({n})}, LACUNA(remainder(a * 4, b)), kNotInTorch, same, IS(wrapped(a * 4, b)), kKinkAtZero},
      {"sparse_maximum", {s, s}, LACUNA(maximum(a, b)), kNotInTorch, same, IS(std::max<double>(a, b)), kKinkAtZero},
      {"sparse_lerp", {s, s}, LACUNA(lerp(a, b, 0.3)), kNotInTorch, same, IS(0.7 * a + 0.3 * b)},

      // Functions that keep zero.
      {"sparse_powers", {s}, OP(-a + square(a) + pow(a, 3)), same, IS(-a + a * a + a * a * a)},
      {"sparse_smooth", {s}, OP(sin(a) + expm1(a) + erf(a) + log1p(a / 2)), same, IS(std::sin(a) + std::expm1(a) + std::erf(a) + std::log1p(a / 2))},
      {"sparse_tanh", {s}, OP(tanh(a)), same, IS(std::tanh(a)), kOnGraphs},
      {"sparse_trigonometry", {s}, OP(tan(a) + asin(a / 2) + atan(a) + sinh(a) + asinh(a) + atanh(a / 2)), same, IS(std::tan(a) + std::asin(a / 2) + std::atan(a) + std::sinh(a) + std::asinh(a) + std::atanh(a / 2)), kSeveralSteps},
      {"sparse_rounding", {s}, OP(round(a) + trunc(a) + nan_to_num(a)), same, IS(std::nearbyint(a) + std::trunc(a) + a), kSeveralSteps},
      {"sparse_gates", {s}, LACUNA(gelu(a) + silu(a)), kNotInTorch, same, IS(a * (1 + std::erf(a / std::sqrt(2))) / 2 + a / (1 + std::exp(-a)))},
      {"sparse_rectifiers", {s}, LACUNA(relu(a) + leaky_relu(a, 0.2) + elu(a)), kNotInTorch, same, IS(a > 0 ? 3 * a : 0.2 * a + std::expm1(a)), kKinkAtZero},
      {"sparse_steps", {s}, OP(sign(a) + floor(a) + ceil(a)), same, IS((a > 0) - (a < 0) + std::floor(a) + std::ceil(a)), kKinkAtZero},
      {"sparse_sqrt", {s}, OP(sqrt(abs(a))), same, IS(std::sqrt(std::fabs(a))), kKinkAtZero | kOfStored},
      {"sparse_clamp", {s}, LACUNA(clamp(a, -0.5, 1)), kNotInTorch, same, IS(std::clamp<double>(a, -0.5, 1))},
      {"sparse_dropout", {s}, LACUNA(dropout(a, 0.4, true)), kNotInTorch, same, IS(a * dropout_factor(a.slot(i, j))), kOfStored | kRandom},

      // Reductions.
      {"sparse_sum", {s}, OP(a.sum()), {}, IS(SUM(t, a.count(), a.flat(t)))},
      {"sparse_sum_rows", {s}, LACUNA(a.sum(1)), TORCH(a.sum(1).to_dense()), {m}, IS(SUM(t, 4, a(i, t))), kOnGraphs},
      {"sparse_sum_blocks", {blocks}, OP(a.sum({0, 2}, true)), {1, n, 1}, IS(SUM(t, a.size(0), a(t, j, 0) + a(t, j, 1)))},
      {"sparse_mean", {tall}, LACUNA(a.mean(0)), kNotInTorch, {h}, IS(OVER(t, 4, a(t, i)).mean())},
      {"sparse_amax", {s}, LACUNA(a.amax(1)), kNotInTorch, {m}, IS(OVER(t, 4, a(i, t)).max()), kKinkAtZero},
      {"sparse_amin", {stored({2, m, 2})}, LACUNA(a.amin({0, 2}, true)), kNotInTorch, {1, m, 1}, IS(OVER(t, 4, a(t / 2, j, t % 2)).min()), kKinkAtZero},
      {"sparse_norm", {s}, LACUNA(a.norm(2, 0)), kNotInTorch, {n}, IS(std::sqrt(SUM(t, a.size(0), a(t, i) * a(t, i)))), kKinkAtZero},
      {"sparse_norm_p", {s}, LACUNA(a.norm(3, 1) + a.norm(HUGE_VAL, 1)), kNotInTorch, {m}, IS(std::cbrt(SUM(t, 4, std::pow(std::abs(a(i, t)), 3))) + OVER(t, 4, std::abs(a(i, t))).max()), kKinkAtZero},
      {"sparse_max", {s}, LACUNA(std::get<0>(a.max(1))), kNotInTorch, {m}, IS(OVER(t, 4, a(i, t)).max()), kKinkAtZero},
      {"sparse_topk", {tall}, LACUNA(std::get<0>(a.topk(2, 0, false))), kNotInTorch, {2, h}, IS(OVER(t, 4, a(t, j)).sorted(i)), kKinkAtZero},
      {"sparse_normalize", {s}, LACUNA(normalize(a, {.p = 1})), kNotInTorch, same, IS(a / std::max(SUM(t, 4, std::abs(a(i, t))), 1e-12)), kKinkAtZero},
      {"sparse_cosine_similarity", {s, strided({n})}, LACUNA(cosine_similarity(a, b)), kNotInTorch, {m}, IS(SUM(t, 4, a(i, t) * b(t)) / std::max(std::sqrt(SUM(t, 4, a(i, t) * a(i, t)) * SUM(t, 4, b(t) * b(t))), 1e-99)), kKinkAtZero},
      {"sparse_cdist", {s, strided({2, n})}, LACUNA(cdist(a, b)), kNotInTorch, {m, 2}, IS(std::sqrt(SUM(t, 4, std::pow(a(i, t) - b(j, t), 2)))), kHasNoMasks},
      {"sparse_cross_entropy", {d, s}, LACUNA(cross_entropy(a, b, {Reduction::kNone})), kNotInTorch, {m}, IS(SUM(t, 4, b(i, t) * (OVER(u, 4, a(i, u)).log_sum_exp() - a(i, t)))), kHasNoMasks},
      {"stored_mean", {blocks}, LACUNA(reduce_stored(a, 1, kMean)), TORCH(scatter_stored(a, 1, "mean")), {m, 2}, IS(OVER_IF(t, 4, a.has(i, t, j), a(i, t, j)).or_zero(&Terms::mean)), kOfStored},
      {"stored_max", {s}, LACUNA(reduce_stored(a, 1, kMax)), TORCH(scatter_stored(a, 1, "amax")), {m}, IS(stored_in_row(a, i).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kTakesMasks},
      {"stored_max_blocks", {stored({m, n, w})}, LACUNA(reduce_stored(a, 1, kMax)), TORCH(scatter_stored(a, 1, "amax")), {m, w}, IS(OVER_IF(t, 4, a.has(i, t, j), a(i, t, j)).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kTakesMasks | kOnGraphs},
      {"stored_min", {s}, LACUNA(reduce_stored(a, 0, kMin)), TORCH(scatter_stored(a, 0, "amin")), {n}, IS(OVER_IF(t, a.size(0), a.has(t, i), a(t, i)).or_zero(&Terms::min)), kOfStored | kKinkAtZero},
      {"sparse_softmax", {s}, LACUNA(softmax(a, 1)), TORCH(_sparse_softmax(a, 1)), same, IS(a.has(i, j) ? std::exp(a - stored_in_row(a, i).log_sum_exp()) : 0), kOfStored | kTakesMasks | kOnGraphs},
      {"sparse_log_softmax", {blocks}, LACUNA(log_softmax(a, 0)), TORCH(_sparse_log_softmax(a, 0)), {m, n, 2}, IS(a.has(i, j, k) ? a - OVER_IF(t, a.size(0), a.has(t, j, k), a(t, j, k)).log_sum_exp() : 0), kOfStored | kTakesMasks},

      // Products.
      {"spmm", {s, right}, LACUNA(matmul(a, b)), TORCH(_sparse_mm(a, b, "sum")), {m, w}, IS(SUM(t, 4, a(i, t) * b(t, j))), kHasNoMasks | kInCsr | kOnGraphs},
      {"spmm_few_entries", {stored({2, 9}), strided({9, m})}, LACUNA(matmul(a, b)), TORCH(_sparse_mm(a, b, "sum")), {2, m}, IS(SUM(t, 9, a(i, t) * b(t, j))), kHasNoMasks | kInCsr},
      {"spmm_batches", {s, strided({2, n, 2})}, LACUNA(matmul(a, b)), kNotInTorch, {2, m, 2}, IS(SUM(t, 4, a(j, t) * b(i, t, k))), kHasNoMasks},
      {"spmv", {s, strided({n})}, OP(matmul(a, b)), {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks | kInCsr},
      {"dense_times_sparse", {strided({2, m}), s}, OP(matmul(a, b)), {2, n}, IS(SUM(t, b.size(0), a(i, t) * b(t, j))), kHasNoMasks | kInCsr},
      {"spgemm", {s, tall}, OP(matmul(a, b)), {m, h}, IS(SUM(t, 4, a(i, t) * b(t, j))), kHasNoMasks},
      {"spgemm_itself", {s}, OP(matmul(a.t(), a)), {n, n}, IS(SUM(t, a.size(0), a(t, i) * a(t, j))), kHasNoMasks | kOnGraphs | kFillsIn},
      {"sparse_vector_times_dense", {vector, right}, LACUNA(matmul(a, b)), kNotInTorch, {w}, IS(SUM(t, 4, a(t) * b(t, i))), kHasNoMasks},
      {"dense_times_sparse_vector", {d, vector}, LACUNA(matmul(a, b)), kNotInTorch, {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"sparse_times_sparse_vector", {s, vector}, LACUNA(matmul(a, b)), kNotInTorch, {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"sparse_dot", {vector, vector}, LACUNA(dot(a, b)), kNotInTorch, {}, IS(SUM(t, 4, a(t) * b(t)))},
      {"batch_times_dense", {batch, strided({2, n, 2})}, LACUNA(matmul(a, b)), TORCH(bmm(a, b)), {2, m, 2}, IS(SUM(t, 4, a(i, j, t) * b(i, t, k))), kHasNoMasks},
      {"batch_times_vector", {batch, strided({n})}, LACUNA(matmul(a, b)), kNotInTorch, {2, m}, IS(SUM(t, 4, a(i, j, t) * b(t))), kHasNoMasks},
      {"dense_times_batch", {strided({2, m}), batch}, LACUNA(matmul(a, b)), kNotInTorch, {2, 2, n}, IS(SUM(t, b.size(1), a(j, t) * b(i, t, k))), kHasNoMasks},
      {"batch_times_batch", {batch, stored({2, n, 2}, 3)}, LACUNA(bmm(a, b)), kNotInTorch, {2, m, 2}, IS(SUM(t, 4, a(i, j, t) * b(i, t, k)))},
      {"sparse_times_batch", {stored({h, m}), batch}, LACUNA(matmul(a, b)), kNotInTorch, {2, h, n}, IS(SUM(t, b.size(1), a(j, t) * b(i, t, k))), kHasNoMasks},
      {"sparse_linear", {s, strided({2, n}), strided({2})}, OP(linear(a, b, c)), {m, 2}, IS(SUM(t, 4, a(i, t) * b(j, t)) + c), kOptionalArguments | kHasNoMasks | kInCsr},
      {"linear_sparse_weight", {s, strided({2, w, n}), strided({m})}, LACUNA(linear(b, a, c)), kNotInTorch, {2, w, m}, IS(SUM(t, 4, a(k, t) * b(i, j, t)) + c), kOptionalArguments | kHasNoMasks},
      {"attention_sparse", {sides, s, right}, LACUNA(scaled_dot_product_attention(a, c, c, b, {.scale = 1})), kNotInTorch, {m, w}, IS(attended(4, [&](int t) { return b.has(i, t) ? b(i, t) + SUM(u, 2, a(i, u) * c(t, u)) : -HUGE_VAL; }, [&](int t) { return c(t, j); })), kOfStored | kOptionalArguments | kHasNoMasks | kSaturates},
      {"sparse_addmm", {sides, s, right}, OP(addmm(a, b, c, 0.5, 2)), {m, w}, IS(a / 2 + 2 * SUM(t, 4, b(i, t) * c(t, j))), kHasNoMasks | kInCsr},
      {"sparse_outer", {vector, vector}, LACUNA(outer(a, b)), kNotInTorch, {n, n}, IS(a(i) * b(j))},
      {"sparse_kron", {s, stored({2, 2})}, LACUNA(kron(a, b)), kNotInTorch, {2 * m, 2 * n}, IS(a(i / 2, j / 2) * b(i % 2, j % 2))},
      {"sparse_kron_dense", {strided({2, 2}), s}, LACUNA(kron(a, b)), kNotInTorch, {2 * m, 2 * n}, IS(a(i / 3, j / 4) * b(i % 3, j % 4))},
      {"sparse_einsum", {s, strided({2, w, n})}, LACUNA(einsum("ij,bkj->bik", {a, b})), kNotInTorch, {2, m, w}, IS(SUM(t, 4, a(j, t) * b(i, k, t))), kHasNoMasks},
      {"sparse_einsum_sampled", {s, sides, right}, LACUNA(einsum("ij,ik,jk->ij", {a, b, c})), kNotInTorch, same, IS(a * SUM(t, 2, b(i, t) * c(j, t))), kHasNoMasks},
      {"sparse_einsum_factors", {batch, sides, right}, LACUNA(einsum("bij,ir,jr->br", {a, b, c})), kNotInTorch, {2, w}, IS(SUM(t, a.size(1), SUM(u, 4, a(i, t, u) * b(t, j) * c(u, j)))), kHasNoMasks},
      {"sparse_einsum_sparse", {s, tall}, LACUNA(einsum("ij,jk->ki", {a, b})), kNotInTorch, {h, m}, IS(SUM(t, 4, a(j, t) * b(t, i))), kHasNoMasks},
      {"sampled_matmul", {s, sides, strided({w, n})}, LACUNA(sampled_matmul(a, b, c)), TORCH(sparse_sampled_addmm(a, b, c, 0)), same, IS(a.has(i, j) * SUM(t, 2, b(i, t) * c(t, j))), kOfStored | kInCsr},
      {"sampled_matmul_heads", {s, strided({m, h, 2}), strided({h, n, 2})}, LACUNA(sampled_matmul(a, b, c)), kNotInTorch, {m, n, 2}, IS(a.has(i, j) * SUM(t, 3, b(i, t, k) * c(t, j, k))), kOfStored},
      {"aggregate_mean", {s, right}, LACUNA(aggregate(a, b, kMean)), TORCH(_sparse_mm(a, b, "mean")), {m, w}, IS(messages(a, b, i, j).or_zero(&Terms::mean)), kOfStored | kHasNoMasks | kInCsr},
      {"aggregate_max", {s, right}, LACUNA(aggregate(a, b, kMax)), TORCH(_sparse_mm(a, b, "amax")), {m, w}, IS(messages(a, b, i, j).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kTakesMasks | kInCsr | kOnGraphs},
      {"aggregate_min", {stored({2, 9}), strided({9, m})}, LACUNA(aggregate(a, b, kMin)), TORCH(_sparse_mm(a, b, "amin")), {2, m}, IS(messages(a, b, i, j).or_zero(&Terms::min)), kOfStored | kKinkAtZero | kTakesMasks | kInCsr},
      {"aggregate_sparse_mean", {s, tall}, LACUNA(aggregate(a, b, kMean)), kNotInTorch, {m, h}, IS(messages(a, b, i, j).or_zero(&Terms::mean)), kOfStored | kHasNoMasks},
      {"aggregate_sparse_max", {s, tall}, LACUNA(aggregate(a, b, kMax)), kNotInTorch, {m, h}, IS(messages(a, b, i, j).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kHasNoMasks},
      {"aggregate_heads", {blocks, strided({n, h, 2})}, LACUNA(aggregate(a, b, kSum)), kNotInTorch, {m, h, 2}, IS(SUM(t, 4, a(i, t, k) * b(t, j, k))), kOfStored | kHasNoMasks},

      // Solves.
      {"solve", {system, sides}, LACUNA(solve(dominant(a).cpu(), b.cpu())), kNotInTorch, {m, w}, IS(solved(Part::kWhole, a, b, i, j))},
      {"solve_cholesky", {system, strided({m})}, LACUNA(solve(symmetric(a).cpu(), b.cpu(), {.positive_definite = true})), kNotInTorch, {m}, IS(solved(Part::kSymmetric, a, b, i, 0))},
      {"solve_upper", {system, sides}, LACUNA(solve_triangular(dominant(a), b)), kNotInTorch, {m, w}, IS(solved(Part::kUpper, a, b, i, j))},
      {"solve_unit_lower", {system, strided({m})}, LACUNA(solve_triangular(a, b, {.upper = false, .unitriangular = true})), TORCH(std::get<0>(triangular_solve(b.unsqueeze(1), a, false, false, true)).squeeze(1)), {m}, IS(solved(Part::kUnitLower, a, b, i, 0)), kInCsr},
      {"factorize", {system, sides}, LACUNA(factorize(dominant(a).cpu()).solve(b.cpu())), kNotInTorch, {m, w}, IS(solved(Part::kWhole, a, b, i, j))},
      {"gmres", {system, strided({m})}, LACUNA(gmres(dominant(a), b)), kNotInTorch, {m}, IS(solved(Part::kWhole, a, b, i, 0))},
      {"conjugate_gradient", {system, sides}, LACUNA(conjugate_gradient(symmetric(a), b)), kNotInTorch, {m, w}, IS(solved(Part::kSymmetric, a, b, i, j))},
  };
  // clang-format on
}

}  // namespace table
