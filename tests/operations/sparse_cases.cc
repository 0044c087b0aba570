#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/operations/cases.h"

namespace lacuna {
namespace {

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

}  // namespace

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table
std::vector<Case> sparse_cases(int64_t m) {
  const Argument s = stored({m, 4});
  const Argument tall = stored({4, 3});
  const Argument system = stored({m, m});
  const Argument vector = stored(4, 1);
  const Argument blocks = stored({m, 4, 2});  // with a trailing dense dimension
  const Argument batch = stored({2, m, 4}, 3);
  const Argument d = strided({m, 4});
  const Argument right = strided({4, 2});
  const Argument sides = strided({m, 2});
  const Dims same = {m, 4};
  // clang-format off
  return {
      // Conversions.
      {"to_dense", {s}, OP(a.to_dense()), same, IS(a)},
      {"to_dense_blocks", {blocks}, OP(a.to_dense()), {m, 4, 2}, IS(a)},
      {"to_sparse", {s}, OP(a.to_sparse()), same, IS(a), kOfStored},
      {"to_sparse_csr", {s}, OP(a.to_sparse_csr()), same, IS(a), kOfStored},
      {"to_sparse_csc", {s}, OP(a.to_sparse_csc()), same, IS(a), kOfStored},
      {"with_values", {s}, OP(a.with_values(a.values().exp())), same, IS(a.has(i, j) * std::exp(a)), kOfStored},
      {"sparse_mask", {d, s}, OP(a.sparse_mask(b)), same, IS(b.has(i, j) * a), kOfStored},
      {"sparse_mask_of_sparse", {s, s}, OP(a.sparse_mask(b)), same, IS(b.has(i, j) * a), kOfStored},
      {"prune", {s}, OP(prune(a, 0.8)), same, IS(a * (std::fabs(a) > 0.8)), kOfStored},
      {"sparse_clone", {s}, OP(a.clone()), same, IS(a)},

      // Shapes, parts and joins.
      {"sparse_transpose", {blocks}, OP(a.transpose(0, 1)), {4, m, 2}, IS(a(j, i, k)), kReorders},
      {"sparse_permute", {batch}, OP(a.permute({2, 0, 1})), {4, 2, m}, IS(a(j, k, i)), kReorders},
      {"sparse_reshape", {s}, OP(a.reshape({-1, 2})), {2 * m, 2}, IS(a.flat(2 * i + j)), kReorders},
      {"sparse_reshape_blocks", {blocks}, OP(a.reshape({-1, 2, 2, 2})), {m, 2, 2, 2}, IS(a(i, 2 * j + k, l)), kReorders},
      {"sparse_flatten", {blocks}, OP(a.flatten(1)), {m, 8}, IS(a.flat(8 * i + j)), kReorders},
      {"sparse_expand", {stored({m, 1})}, OP(a.expand({2, -1, 2})), {2, m, 2}, IS(a)},
      {"sparse_rows", {tall}, OP(a.index_select(0, ids())), {5, 3}, IS(a(kIds.at(i), j))},
      {"sparse_columns", {blocks}, OP(a.index_select(1, ids())), {m, 5, 2}, IS(a(i, kIds.at(j), k))},
      {"sparse_narrow_rows", {s}, OP(a.slice(0, 1)), {std::max<int64_t>(m - 1, 0), 4}, IS(a(i + 1, j))},
      {"sparse_slice", {s}, OP(a.slice(0, 0, std::nullopt, 2)), {(m + 1) / 2, 4}, IS(a(2 * i, j))},
      {"sparse_slice_blocks", {blocks}, OP(a.select(2, 1)), same, IS(a(i, j, 1))},
      {"sparse_rows_select", {stored({4, m}, 1)}, OP(a[2]), {m}, IS(a(2, i))},
      {"sparse_narrow", {s}, OP(a.narrow(1, 1, 3)), {m, 3}, IS(a(i, j + 1))},
      {"sparse_select", {s}, OP(a.select(1, 2)), {m}, IS(a(i, 2))},
      {"sparse_split", {s}, OP(nth(a.split(3, 1), 1)), {m, 1}, IS(a(i, 3))},
      {"sparse_cat_rows", {s, stored({2, 4})}, OP(cat({b, a})), {m + 2, 4}, IS(i < 2 ? b(i, j) : a(i - 2, j))},
      {"sparse_cat_columns", {blocks, blocks}, OP(cat({a, b}, 1)), {m, 8, 2}, IS(j < 4 ? a(i, j, k) : b(i, j - 4, k))},
      {"sparse_stack", {s, s}, OP(stack({a, b})), {2, m, 4}, IS(i == 0 ? a : b)},
      {"sparse_diagonal", {s}, OP(a.diagonal(1)), {m}, IS(a(i, i + 1))},
      {"sparse_diagonal_batch", {batch}, OP(a.diagonal(-1, 2, 1)), {2, m}, IS(a(i, j, j + 1))},
      {"sparse_diag_of_vector", {vector}, OP(diag(a, 1)), {5, 5}, IS(j == i + 1 ? a(i) : 0)},
      {"sparse_tril", {s}, OP(a.tril()), same, IS(a * (j <= i))},
      {"sparse_triu", {batch}, OP(a.triu(1)), {2, m, 4}, IS(a * (k > j))},

      // Arithmetic.
      {"sparse_add", {s, s}, OP(a + b), same, IS(a + b)},
      {"sparse_add_itself", {s}, OP(add(a, a, 2)), same, IS(3 * a)},
      {"sparse_add_other_layout", {s, stored({4, m})}, OP(a - b.t()), same, IS(a - b(j, i))},
      {"sparse_add_dense", {s, strided(4)}, OP(a + b), same, IS(a + b)},
      {"dense_sub_sparse", {d, stored({1, 4})}, OP(a - b), same, IS(a - b)},
      {"sparse_mul", {s, s}, OP(a * b), same, IS(a * b)},
      {"sparse_mul_row", {s, vector}, OP(a * b), same, IS(a * b)},
      {"sparse_mul_outer", {stored({m, 1}), stored({1, 4})}, OP(a * b), same, IS(a * b)},
      {"sparse_mul_batch", {stored({m, 1, 2}), stored({2, 1, 4, 1}, 4)}, OP(a * b), {2, m, 4, 2}, IS(a * b)},
      {"sparse_mul_dense", {blocks, strided({4, 1})}, OP(a * b), {m, 4, 2}, IS(a * b)},
      {"dense_mul_sparse", {d, stored({m, 1})}, OP(a * b), same, IS(a * b)},
      {"sparse_scale", {s, strided({})}, OP(2 * a * b / 3), same, IS(2 * a * b / 3), kSeveralSteps},
      {"sparse_div", {s, positive({m, 1})}, OP(a / b), same, IS(a / b)},

      // Functions that keep zero.
      {"sparse_powers", {s}, OP(-a + square(a) + pow(a, 3)), same, IS(-a + a * a + a * a * a)},
      {"sparse_smooth", {s}, OP(sin(a) + tanh(a) + expm1(a) + erf(a) + log1p(a / 2)), same, IS(std::sin(a) + std::tanh(a) + std::expm1(a) + std::erf(a) + std::log1p(a / 2))},
      {"sparse_gates", {s}, OP(gelu(a) + silu(a)), same, IS(a * (1 + std::erf(a / std::sqrt(2))) / 2 + a / (1 + std::exp(-a)))},
      {"sparse_rectifiers", {s}, OP(relu(a) + leaky_relu(a, 0.2) + elu(a)), same, IS(a > 0 ? 3 * a : 0.2 * a + std::expm1(a)), kKinkAtZero},
      {"sparse_steps", {s}, OP(sign(a) + floor(a) + ceil(a)), same, IS((a > 0) - (a < 0) + std::floor(a) + std::ceil(a)), kKinkAtZero},
      {"sparse_sqrt", {s}, OP(sqrt(abs(a))), same, IS(std::sqrt(std::fabs(a))), kKinkAtZero | kOfStored},
      {"sparse_clamp", {s}, OP(clamp(a, -0.5, 1)), same, IS(std::clamp<double>(a, -0.5, 1))},
      {"sparse_dropout", {s}, OP(seeded_dropout(a)), same, IS(a * dropout_factor(a.slot(i, j))), kOfStored | kRandom},

      // Reductions.
      {"sparse_sum", {s}, OP(a.sum()), {}, IS(SUM(t, a.count(), a.flat(t)))},
      {"sparse_sum_rows", {s}, OP(a.sum(1)), {m}, IS(SUM(t, 4, a(i, t)))},
      {"sparse_sum_blocks", {blocks}, OP(a.sum({0, 2}, true)), {1, 4, 1}, IS(SUM(t, a.size(0), a(t, j, 0) + a(t, j, 1)))},
      {"sparse_mean", {tall}, OP(a.mean(0)), {3}, IS(OVER(t, 4, a(t, i)).mean())},
      {"sparse_amax", {s}, OP(a.amax(1)), {m}, IS(OVER(t, 4, a(i, t)).max()), kKinkAtZero},
      {"sparse_amin", {stored({2, m, 2})}, OP(a.amin({0, 2}, true)), {1, m, 1}, IS(OVER(t, 4, a(t / 2, j, t % 2)).min()), kKinkAtZero},
      {"sparse_norm", {s}, OP(a.norm(2, 0)), {4}, IS(std::sqrt(SUM(t, a.size(0), a(t, i) * a(t, i)))), kKinkAtZero},
      {"sparse_norm_p", {s}, OP(a.norm(3, 1) + a.norm(HUGE_VAL, 1)), {m}, IS(std::cbrt(SUM(t, 4, std::pow(std::abs(a(i, t)), 3))) + OVER(t, 4, std::abs(a(i, t))).max()), kKinkAtZero},
      {"stored_mean", {blocks}, OP(reduce_stored(a, 1, kMean)), {m, 2}, IS(OVER_IF(t, 4, a.has(i, t, j), a(i, t, j)).or_zero(&Terms::mean)), kOfStored},
      {"stored_max", {s}, OP(reduce_stored(a, 1, kMax)), {m}, IS(stored_in_row(a, i).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kTakesMasks},
      {"stored_min", {s}, OP(reduce_stored(a, 0, kMin)), {4}, IS(OVER_IF(t, a.size(0), a.has(t, i), a(t, i)).or_zero(&Terms::min)), kOfStored | kKinkAtZero},
      {"sparse_softmax", {s}, OP(softmax(a, 1)), same, IS(a.has(i, j) ? std::exp(a - stored_in_row(a, i).log_sum_exp()) : 0), kOfStored | kTakesMasks},
      {"sparse_log_softmax", {blocks}, OP(log_softmax(a, 0)), {m, 4, 2}, IS(a.has(i, j, k) ? a - OVER_IF(t, a.size(0), a.has(t, j, k), a(t, j, k)).log_sum_exp() : 0), kOfStored | kTakesMasks},

      // Products.
      {"spmm", {s, right}, OP(matmul(a, b)), {m, 2}, IS(SUM(t, 4, a(i, t) * b(t, j))), kHasNoMasks},
      {"spmm_few_entries", {stored({2, 9}), strided({9, m})}, OP(matmul(a, b)), {2, m}, IS(SUM(t, 9, a(i, t) * b(t, j))), kHasNoMasks},
      {"spmm_batches", {s, strided({2, 4, 2})}, OP(matmul(a, b)), {2, m, 2}, IS(SUM(t, 4, a(j, t) * b(i, t, k))), kHasNoMasks},
      {"spmv", {s, strided(4)}, OP(matmul(a, b)), {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"dense_times_sparse", {strided({2, m}), s}, OP(matmul(a, b)), {2, 4}, IS(SUM(t, b.size(0), a(i, t) * b(t, j))), kHasNoMasks},
      {"spgemm", {s, tall}, OP(matmul(a, b)), {m, 3}, IS(SUM(t, 4, a(i, t) * b(t, j))), kHasNoMasks},
      {"spgemm_itself", {s}, OP(matmul(a.t(), a)), {4, 4}, IS(SUM(t, a.size(0), a(t, i) * a(t, j))), kHasNoMasks},
      {"sparse_vector_times_dense", {vector, right}, OP(matmul(a, b)), {2}, IS(SUM(t, 4, a(t) * b(t, i))), kHasNoMasks},
      {"dense_times_sparse_vector", {d, vector}, OP(matmul(a, b)), {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"sparse_times_sparse_vector", {s, vector}, OP(matmul(a, b)), {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"sparse_dot", {vector, vector}, OP(dot(a, b)), {}, IS(SUM(t, 4, a(t) * b(t)))},
      {"batch_times_dense", {batch, strided({2, 4, 2})}, OP(matmul(a, b)), {2, m, 2}, IS(SUM(t, 4, a(i, j, t) * b(i, t, k))), kHasNoMasks},
      {"batch_times_vector", {batch, strided(4)}, OP(matmul(a, b)), {2, m}, IS(SUM(t, 4, a(i, j, t) * b(t))), kHasNoMasks},
      {"dense_times_batch", {strided({2, m}), batch}, OP(matmul(a, b)), {2, 2, 4}, IS(SUM(t, b.size(1), a(j, t) * b(i, t, k))), kHasNoMasks},
      {"batch_times_batch", {batch, stored({2, 4, 2}, 3)}, OP(bmm(a, b)), {2, m, 2}, IS(SUM(t, 4, a(i, j, t) * b(i, t, k)))},
      {"sparse_times_batch", {stored({3, m}), batch}, OP(matmul(a, b)), {2, 3, 4}, IS(SUM(t, b.size(1), a(j, t) * b(i, t, k))), kHasNoMasks},
      {"sparse_linear", {s, strided({2, 4}), strided(2)}, OP(linear(a, b, c)), {m, 2}, IS(SUM(t, 4, a(i, t) * b(j, t)) + c), kOptionalArguments | kHasNoMasks},
      {"sampled_matmul", {s, sides, strided({2, 4})}, OP(sampled_matmul(a, b, c)), same, IS(a.has(i, j) * SUM(t, 2, b(i, t) * c(t, j))), kOfStored},
      {"sampled_matmul_heads", {s, strided({m, 3, 2}), strided({3, 4, 2})}, OP(sampled_matmul(a, b, c)), {m, 4, 2}, IS(a.has(i, j) * SUM(t, 3, b(i, t, k) * c(t, j, k))), kOfStored},
      {"aggregate_mean", {s, right}, OP(aggregate(a, b, kMean)), {m, 2}, IS(messages(a, b, i, j).or_zero(&Terms::mean)), kOfStored | kHasNoMasks},
      {"aggregate_max", {s, right}, OP(aggregate(a, b, kMax)), {m, 2}, IS(messages(a, b, i, j).or_zero(&Terms::max)), kOfStored | kKinkAtZero | kTakesMasks},
      {"aggregate_min", {stored({2, 9}), strided({9, m})}, OP(aggregate(a, b, kMin)), {2, m}, IS(messages(a, b, i, j).or_zero(&Terms::min)), kOfStored | kKinkAtZero | kTakesMasks},
      {"aggregate_heads", {blocks, strided({4, 3, 2})}, OP(aggregate(a, b, kSum)), {m, 3, 2}, IS(SUM(t, 4, a(i, t, k) * b(t, j, k))), kOfStored | kHasNoMasks},

      // Solves.
      {"solve", {system, sides}, OP(solve(dominant(a).cpu(), b.cpu())), {m, 2}, IS(solved(Part::kWhole, a, b, i, j))},
      {"solve_cholesky", {system, strided(m)}, OP(solve(symmetric(a).cpu(), b.cpu(), {.positive_definite = true})), {m}, IS(solved(Part::kSymmetric, a, b, i, 0))},
      {"solve_upper", {system, sides}, OP(solve_triangular(dominant(a), b)), {m, 2}, IS(solved(Part::kUpper, a, b, i, j))},
      {"solve_unit_lower", {system, strided(m)}, OP(solve_triangular(a, b, {.upper = false, .unitriangular = true})), {m}, IS(solved(Part::kUnitLower, a, b, i, 0))},
      {"conjugate_gradient", {system, sides}, OP(conjugate_gradient(symmetric(a), b)), {m, 2}, IS(solved(Part::kSymmetric, a, b, i, j))},
  };
  // clang-format on
}

}  // namespace lacuna
