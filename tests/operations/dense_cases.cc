#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "tests/operations/cases.h"

#ifndef LACUNA_PEER
#include "tests/operations/plain.h"
#endif

namespace table {
namespace {

Tensor beside_ones(const Tensor& ids) { return stack({ids, ones_like(ids)}, 1); }

Tensor signs_by_id(const Tensor& ids, const Tensor& like) {
  return (ids % 2 * 2 - 1).type_as(like);
}

// a·aᵀ + I, for each matrix of a batch.
Tensor definite(const Tensor& a) {
  return matmul(a, a.transpose(-2, -1)) + eye(a.size(-2), a.options().requires_grad(false));
}

#ifdef LACUNA_PEER

namespace F = torch::nn::functional;
constexpr int64_t kNone = at::Reduction::None;
constexpr int64_t kMean = at::Reduction::Mean;
constexpr bool kSparseGradient = true;

#else

constexpr Reduction kNone = Reduction::kNone;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double huber(double error, double delta) {
  return std::abs(error) < delta ? error * error / 2 : delta * (std::abs(error) - delta / 2);
}
double surprise(const Plain& logits, int row, int64_t label) {
  return OVER(t, logits.size(1), logits(row, t)).log_sum_exp() - logits(row, label);
}
double smoothed(int row, int label) { return label == kIds.at(row) ? 0.85 : 0.05; }
double standardised(double x, const Terms& among) {
  return (x - among.mean()) / std::sqrt(among.variance(0) + 1e-5);
}

// What a scatter along dimension 1, or along dimension 0, brings to one place.
Terms arriving(const Plain& source, int row, int column) {
  return OVER_IF(t, 5, kIds.at(t) == column, source(row, t));
}
Terms arriving_in_row(const Plain& source, int row, int column) {
  return OVER_IF(t, 5, kIds.at(t) == row, source(t, column));
}
Terms joined(Terms terms, double own) {
  terms.all.push_back(own);
  return terms;
}

// The last of the positions at which kIds has an id.
int last_with(int id) { return static_cast<int>(OVER_IF(t, 5, kIds.at(t) == id, t).max()); }

double distance(const Plain& a, int i, const Plain& b, int j, double p, double eps = 0) {
  return std::pow(SUM(t, a.size(1), std::pow(std::abs(a(i, t) - b(j, t) + eps), p)), 1 / p);
}
double cosine(const Plain& a, int i, const Plain& b, int j) {
  return SUM(t, 4, a(i, t) * b(j, t)) /
         std::sqrt(SUM(t, 4, a(i, t) * a(i, t)) * SUM(t, 4, b(j, t) * b(j, t)));
}

// One matrix of definite(a), [[p, q], [q, r]], whose decompositions have closed forms.
struct TwoByTwo {
  TwoByTwo(const Plain& a, int i)
      : p(1 + SUM(t, 2, a(i, 0, t) * a(i, 0, t))),
        q(SUM(t, 2, a(i, 0, t) * a(i, 1, t))),
        r(1 + SUM(t, 2, a(i, 1, t) * a(i, 1, t))) {}

  double determinant() const { return p * r - q * q; }
  double inverse(int j, int k) const { return (j != k ? -q : j == 0 ? r : p) / determinant(); }
  double cholesky(int j, int k) const {
    return k > j ? 0 : (j == 0 ? p : k == 0 ? q : std::sqrt(determinant())) / std::sqrt(p);
  }
  double eigenvalue(int j) const { return (p + r) / 2 + (2 * j - 1) * std::hypot((p - r) / 2, q); }

  double p;
  double q;
  double r;
};

bool is_in_bag(int position, int bag) { return bag == (position < 3 ? 0 : 2); }

#endif

}  // namespace

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table
std::vector<Case> dense_cases(const Sizes& sizes) {
  const auto [m, n, h, q, w] = sizes;
  const Argument d = strided({m, n});
  const Argument p = positive({m, n});
  const Argument row = strided({n});
  const Argument cube = strided({m, h, 2});
  const Argument tall = strided({n, m});
  const Argument table = strided({n, w});
  const Argument scores = strided({q, n});
  const Argument source = strided({m, q});
  const Shape same = {m, n};
  // clang-format off
  return {
      // Arithmetic.
      {"add", {d, d}, OP(a + b), same, IS(a + b)},
      {"add_row", {d, row}, OP(a + b), same, IS(a + b)},
      {"add_column", {d, strided({m, 1})}, OP(a + b), same, IS(a + b)},
      {"add_scaled", {d, d}, OP(add(a, b, 2.5)), same, IS(a + 2.5 * b)},
      {"sub", {row, d}, OP(a - b), same, IS(a - b)},
      {"sub_scaled", {d, strided({})}, OP(sub(a, b, 3)), same, IS(a - 3 * b)},
      {"mul", {d, d}, OP(a * b), same, IS(a * b)},
      {"mul_outer", {strided({m, 1}), row}, OP(a * b), same, IS(a * b)},
      {"mul_number", {d}, OP(a * 3), same, IS(a * 3)},
      {"mul_itself", {d}, OP(a * a), same, IS(a * a)},
      {"div", {d, positive({n})}, OP(a / b), same, IS(a / b)},
      {"numbers", {p}, OP((2 - a) * 3 + 5 / a), same, IS((2 - a) * 3 + 5 / a)},
      {"pow", {p, row}, OP(pow(a, b)), same, IS(std::pow(a(i, j), b(j))), kHasNoMasks},
      {"pow_of_number", {d}, OP(pow(2, a)), same, IS(std::exp2(a))},
      {"pow_to_number", {p}, OP(a.pow(2.5)), same, IS(a * a * std::sqrt(a))},
      {"cube", {d}, OP(a.pow(3)), same, IS(a * a * a)},
      {"pow_to_numbers", {p}, OP(a.pow(0) + a.pow(1) + a.pow(-0.5) + a.pow(-1)), same, IS(1 + a + 1 / std::sqrt(a) + 1 / a)},
      {"maximum", {d, row}, OP(maximum(a, b)), same, IS(std::max<double>(a, b)), kTakesMasks},
      {"minimum", {d, d}, OP(minimum(a, b)), same, IS(std::min<double>(a, b))},
      {"remainder", {d, row}, OP(remainder(a * 4, b)), same, IS(wrapped(a * 4, b))},
      {"fmod", {d, row}, OP(fmod(a * 4, b)), same, IS(std::fmod(a * 4, b))},
      {"floor_divide", {d, row}, LACUNA(floor_divide(a * 4, b)), TORCH(div(a * 4, b, "floor")), same, IS(std::floor(a * 4 / b))},
      {"div_trunc", {d, row}, OP(div(a * 4, b, "trunc")), same, IS(std::trunc(a * 4 / b))},
      {"logaddexp", {d, row}, OP(logaddexp(a, b)), same, IS(std::log(std::exp(a) + std::exp(b))), kTakesMasks},
      {"lerp", {d, d, row}, OP(lerp(a, b, c)), same, IS(a + c * (b - a))},
      {"lerp_number", {d, d}, OP(lerp(a, b, 0.3)), same, IS(0.7 * a + 0.3 * b)},
      {"atan2", {d, row}, OP(atan2(a, b)), same, IS(std::atan2(a(i, j), b(j)))},
      {"where", {d, row}, OP(where(a > 0, a, b)), same, IS(a > 0 ? a : b)},
      {"masked_fill", {d, row}, OP(masked_fill(a, b <= 0, 7)), same, IS(b <= 0 ? 7 : a(i, j))},
      {"clamp", {d}, OP(clamp(a, -0.5, 1)), same, IS(std::clamp<double>(a, -0.5, 1))},
      {"clamp_one_side", {d}, OP(clamp_min(a, 0.5) + clamp_max(a, -0.6)), same, IS(std::max<double>(a, 0.5) + std::min<double>(a, -0.6)), kSeveralSteps},
      {"in_place", {d, p}, LACUNA(a.exp().add_(b, 2).mul_(a).sub_(b).div_(b)), TORCH(a.exp().clone().add_(b, 2).mul_(a).sub_(b).div_(b)), same, IS(((std::exp(a) + 2 * b) * a - b) / b)},
      {"copy_", {d, row}, OP(a.sin().copy_(b)), same, IS(b)},
      {"clone", {d}, LACUNA(a.clone()), TORCH(a.clone(MemoryFormat::Contiguous)), same, IS(a)},

      // Functions of each element.
      {"neg", {d}, OP(-a), same, IS(-a)},
      {"abs", {d}, OP(abs(a)), same, IS(std::fabs(a))},
      {"sign", {d}, OP(sign(a)), same, IS(a > 0 ? 1 : -1)},
      {"floor", {d}, OP(floor(a)), same, IS(std::floor(a))},
      {"ceil", {d}, OP(ceil(a)), same, IS(std::ceil(a))},
      {"round", {d}, OP(round(a)), same, IS(std::nearbyint(a))},
      {"round_decimals", {d}, OP(round(a, 1)), same, IS(std::nearbyint(a * 10) / 10)},
      {"trunc", {d}, OP(trunc(a)), same, IS(std::trunc(a))},
      {"frac", {d}, OP(frac(a)), same, IS(a - std::trunc(a))},
      {"nan_to_num", {d}, OP(nan_to_num(a, 1.0, 9.0, -7.0)), same, IS(a), kTakesMasks},
      {"square", {d}, OP(square(a)), same, IS(a * a)},
      {"reciprocal", {d}, OP(reciprocal(a)), same, IS(1 / a)},
      {"sqrt", {p}, OP(sqrt(a)), same, IS(std::sqrt(a))},
      {"rsqrt", {p}, OP(rsqrt(a)), same, IS(1 / std::sqrt(a))},
      {"exp", {d}, OP(exp(a)), same, IS(std::exp(a)), kTakesMasks},
      {"expm1", {d}, OP(expm1(a)), same, IS(std::expm1(a))},
      {"log", {p}, OP(log(a)), same, IS(std::log(a))},
      {"log2", {p}, OP(log2(a)), same, IS(std::log2(a))},
      {"log1p", {p}, OP(log1p(a)), same, IS(std::log1p(a))},
      {"sin", {d}, OP(sin(a)), same, IS(std::sin(a))},
      {"cos", {d}, OP(cos(a)), same, IS(std::cos(a))},
      {"tan", {d}, OP(tan(a)), same, IS(std::tan(a))},
      {"asin", {probability(same)}, OP(asin(a)), same, IS(std::asin(a))},
      {"acos", {probability(same)}, OP(acos(a)), same, IS(std::acos(a))},
      {"atan", {d}, OP(atan(a)), same, IS(std::atan(a))},
      {"sinh", {d}, OP(sinh(a)), same, IS(std::sinh(a))},
      {"cosh", {d}, OP(cosh(a)), same, IS(std::cosh(a))},
      {"asinh", {d}, OP(asinh(a)), same, IS(std::asinh(a))},
      {"acosh", {p}, OP(acosh(a + 1)), same, IS(std::acosh(a + 1)), kSeveralSteps},
      {"atanh", {probability(same)}, OP(atanh(a)), same, IS(std::atanh(a))},
      {"erf", {d}, OP(erf(a)), same, IS(std::erf(a))},
      {"relu", {d}, OP(relu(a)), same, IS(std::max<double>(a, 0)), kTakesMasks},
      {"leaky_relu", {d}, OP(leaky_relu(a, 0.2)), same, IS(a > 0 ? a : 0.2 * a)},
      {"elu", {d}, OP(elu(a, 1.5)), same, IS(a > 0 ? a : 1.5 * std::expm1(a))},
      {"gelu", {d}, OP(gelu(a)), same, IS(a * std::erfc(-a / std::numbers::sqrt2) / 2), kTakesMasks},
      {"gelu_tanh", {d}, OP(gelu(a, "tanh")), same, IS(a / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (a + 0.044715 * a * a * a)))), kTakesMasks},
      {"silu", {d}, OP(silu(a)), same, IS(a * logistic(a)), kTakesMasks},
      {"softplus", {d}, OP(softplus(a, 2, 2)), same, IS(a > 1 ? a : std::log1p(std::exp(2 * a)) / 2), kTakesMasks},
      {"tanh", {d}, OP(tanh(a)), same, IS(std::tanh(a)), kTakesMasks},
      {"sigmoid", {d}, OP(sigmoid(a)), same, IS(logistic(a)), kTakesMasks},
      {"log_sigmoid", {d}, OP(log_sigmoid(a)), same, IS(std::log(logistic(a))), kTakesMasks},
      {"dropout", {d}, OP(dropout(a, 0.4, true)), same, IS(a * dropout_factor(a.slot(i, j))), kRandom},

      // Reductions.
      {"sum", {d}, OP(a.sum()), {}, IS(SUM(t, a.count(), a.flat(t)))},
      {"sum_rows", {d}, OP(a.sum(1)), {m}, IS(SUM(t, 4, a(i, t)))},
      {"sum_columns", {d}, OP(a.sum(0)), {n}, IS(SUM(t, a.size(0), a(t, i)))},
      {"sum_dims", {cube}, OP(a.sum({0, 2})), {h}, IS(SUM(t, a.size(0), a(t, i, 0) + a(t, i, 1)))},
      {"sum_to_size", {cube}, LACUNA(sum_to_size(a, {a.size(1), 1})), TORCH(a.sum_to_size({a.size(1), 1})), {h, 1}, IS(SUM(t, a.size(0), a(t, i, 0) + a(t, i, 1)))},
      {"mean_middle", {cube}, OP(a.mean(1, true)), {m, 1, 2}, IS(OVER(t, 3, a(i, t, k)).mean())},
      {"mean", {d}, OP(a.mean(1)), {m}, IS(OVER(t, 4, a(i, t)).mean())},
      {"prod", {cube}, LACUNA((a - (a > 1) * a).prod({0, 1})), TORCH((a - (a > 1) * a).flatten(0, 1).prod(0)), {2}, IS(OVER(t, 3 * a.size(0), a.flat(2 * t + i) > 1 ? 0 : a.flat(2 * t + i)).product())},
      {"prod_rows", {source}, OP(a.prod(1)), {m}, IS(OVER(t, 5, a(i, t)).product()), kHasNoMasks},
      {"var", {d}, LACUNA(a.var(1)), TORCH(a.var(1, true, false)), {m}, IS(OVER(t, 4, a(i, t)).variance(1))},
      {"var_columns", {tall}, OP(a.var({0}, true, true)), {1, m}, IS(OVER(t, 4, a(t, j)).variance(1))},
      {"std", {cube}, OP(a.std({1, 2}, false)), {m}, IS(std::sqrt(OVER(t, 6, a.flat(6 * i + t)).variance(0)))},
      {"norm", {d}, OP(a.norm()), {}, IS(std::sqrt(SUM(t, a.count(), a.flat(t) * a.flat(t))))},
      {"norm_1", {d}, OP(a.norm(1, 1)), {m}, IS(SUM(t, 4, std::abs(a(i, t))))},
      {"norm_3", {tall}, OP(a.norm(3, 0)), {m}, IS(std::cbrt(SUM(t, 4, std::pow(std::abs(a(t, i)), 3))))},
      {"norm_max", {d}, OP(a.norm(HUGE_VAL, 1)), {m}, IS(OVER(t, 4, std::abs(a(i, t))).max())},
      {"amax", {d}, OP(a.amax(1)), {m}, IS(OVER(t, 4, a(i, t)).max()), kTakesMasks},
      {"amax_columns", {tall}, OP(a.amax(0)), {m}, IS(OVER(t, 4, a(t, i)).max()), kTakesMasks},
      {"amin", {cube}, OP(a.amin({1, 2}, true)), {m, 1, 1}, IS(OVER(t, 6, a.flat(6 * i + t)).min())},
      {"max", {d}, OP(std::get<0>(a.max(1))), {m}, IS(OVER(t, 4, a(i, t)).max()), kTakesMasks},
      {"gather_argmax", {d}, OP(a.gather(1, a.argmax(1, true))), {m, 1}, IS(OVER(t, 4, a(i, t)).max())},
      {"logsumexp", {d}, OP(a.logsumexp(1)), {m}, IS(OVER(t, 4, a(i, t)).log_sum_exp()), kTakesMasks},
      {"cumsum_middle", {cube}, OP(a.cumsum(1)), {m, h, 2}, IS(SUM(t, j + 1, a(i, t, k)))},
      {"cumsum", {d}, OP(a.cumsum(1)), same, IS(SUM(t, j + 1, a(i, t)))},
      {"cumprod", {d}, OP(a.cumprod(1)), same, IS(OVER(t, j + 1, a(i, t)).product()), kHasNoMasks},
      {"cumprod_zeros", {cube}, OP((a * (a < 1)).cumprod(1)), {m, h, 2}, IS(OVER(t, j + 1, a(i, t, k) * (a(i, t, k) < 1)).product()), kHasNoMasks},
      {"median", {scores}, OP(a.median()), {}, IS(OVER(t, 20, a.flat(t)).sorted(9)), kTakesMasks},
      {"median_rows", {d}, OP(std::get<0>(a.median(1))), {m}, IS(OVER(t, 4, a(i, t)).sorted(1)), kTakesMasks},
      {"kthvalue", {d}, OP(std::get<0>(a.kthvalue(3))), {m}, IS(OVER(t, 4, a(i, t)).sorted(2)), kTakesMasks},
      {"bincount_weights", {strided({q})}, OP(bincount(ids, a.contiguous(), 4)), {4}, IS(SUM(t, 5, a(t) * (kIds.at(t) == i)))},
      {"sort_columns", {d}, LACUNA(std::get<0>(a.sort(0))), TORCH(std::get<0>(a.sort(std::optional(true), 0))), same, IS(OVER(t, a.size(0), a(t, j)).sorted(i)), kTakesMasks},
      {"sort", {d}, LACUNA(std::get<0>(a.sort(1, true))), TORCH(std::get<0>(a.sort(std::optional(true), 1, true))), same, IS(OVER(t, 4, a(i, t)).sorted(3 - j)), kTakesMasks},
      {"topk", {d}, OP(std::get<0>(a.topk(2))), {m, 2}, IS(OVER(t, 4, a(i, t)).sorted(3 - j)), kTakesMasks},

      // Normalisation and losses.
      {"softmax_middle", {cube}, OP(softmax(a, 1)), {m, h, 2}, IS(std::exp(a - OVER(t, 3, a(i, t, k)).log_sum_exp())), kTakesMasks},
      {"softmax", {d}, OP(softmax(a, 1)), same, IS(std::exp(-surprise(a, i, j))), kTakesMasks},
      {"log_softmax", {d}, OP(log_softmax(a, -1)), same, IS(-surprise(a, i, j)), kTakesMasks},
      {"log_softmax_columns", {tall}, OP(log_softmax(a, 0)), {n, m}, IS(a - OVER(t, 4, a(t, j)).log_sum_exp()), kTakesMasks},
      {"rms_norm", {d, row}, OP(rms_norm(a, a.size(1), b, 1e-3)), same, IS(a / std::sqrt(SUM(t, 4, a(i, t) * a(i, t)) / 4 + 1e-3) * b), kOptionalArguments},
      {"layer_norm", {d, row, row}, OP(layer_norm(a, a.size(1), b, c)), same, IS(standardised(a, OVER(t, 4, a(i, t))) * b + c), kOptionalArguments},
      {"batch_norm_grid", {strided({2, h, w}), strided({h}), strided({h})}, LACUNA(batch_norm(a, b, c, {}, {}, true)), TORCH(batch_norm(a, b, c, {}, {}, true, 0.1, 1e-5, false)), {2, h, w}, IS(standardised(a, OVER(t, 4, a(t / 2, j, t % 2))) * b(j) + c(j)), kOptionalArguments},
      {"batch_norm", {scores, row, row}, LACUNA(batch_norm(a, b, c, {}, {}, true)), TORCH(batch_norm(a, b, c, {}, {}, true, 0.1, 1e-5, false)), {q, n}, IS(standardised(a, OVER(t, 5, a(t, j))) * b + c), kOptionalArguments},
      {"batch_norm_evaluating", {d, row, positive({n})}, LACUNA(batch_norm(a, {}, {}, b, c, false)), TORCH(batch_norm(a, {}, {}, b.detach(), c.detach(), false, 0.1, 1e-5, false)), same, IS((a - b) / std::sqrt(c + 1e-5))},
      {"mse_loss", {scores, scores}, OP(mse_loss(a, b)), {}, IS(OVER(t, a.count(), std::pow(a.flat(t) - b.flat(t), 2)).mean())},
      {"l1_loss", {d, d}, OP(l1_loss(a, b, {kNone})), same, IS(std::abs(a - b))},
      {"huber_loss", {d, d}, LACUNA(huber_loss(a, b, {kNone, 0.7})), TORCH(huber_loss(a, b, kNone, 0.7)), same, IS(huber(a - b, 0.7))},
      {"smooth_l1_loss", {d, d}, LACUNA(smooth_l1_loss(a, b, {kNone, 0.7})), TORCH(smooth_l1_loss(a, b, kNone, 0.7)), same, IS(huber(a - b, 0.7) / 0.7)},
      {"kl_div", {d, probability(same)}, OP(kl_div(a, b, {kNone})), same, IS(b * (std::log(b) - a)), kTakesMasks},
      {"bce", {probability(same), probability(same)}, LACUNA(binary_cross_entropy(a, b, {kNone})), TORCH(binary_cross_entropy(a, b, {}, kNone)), same, IS(-b * std::log(a) - (1 - b) * std::log(1 - a))},
      {"bce_with_logits", {scores, probability({q, n})}, OP(binary_cross_entropy_with_logits(a, b)), {}, IS(OVER(t, a.count(), std::log1p(std::exp(a.flat(t))) - a.flat(t) * b.flat(t)).mean()), kTakesMasks},
      {"bce_with_logits_weighted", {d, probability(same), probability({n})}, LACUNA(binary_cross_entropy_with_logits(a, b, {kNone, c})), TORCH(binary_cross_entropy_with_logits(a, b, {}, c.detach(), kNone)), same, IS(-c * b * std::log(logistic(a)) - (1 - b) * std::log(logistic(-a))), kOptionalArguments | kTakesMasks},
      {"nll_loss", {scores}, LACUNA(nll_loss(a, ids, {kNone})), TORCH(nll_loss(a, ids, {}, kNone)), {q}, IS(-a(i, kIds.at(i))), kTakesMasks},
      {"cross_entropy", {scores}, LACUNA(cross_entropy(a, ids)), TORCH(cross_entropy_loss(a, ids)), {}, IS(OVER(r, 5, surprise(a, r, kIds.at(r))).mean()), kTakesMasks},
      {"cross_entropy_ignoring", {scores}, LACUNA(cross_entropy(a, where(ids > 0, ids - 1, -100))), TORCH(cross_entropy_loss(a, where(ids > 0, ids - 1, -100))), {}, IS(OVER_IF(r, 5, kIds.at(r) > 0, surprise(a, r, kIds.at(r) - 1)).mean()), kTakesMasks},
      {"cross_entropy_smoothed", {scores}, LACUNA(cross_entropy(a, ids, {.ignore_index = 0, .label_smoothing = 0.2})), TORCH(cross_entropy_loss(a, ids, {}, kMean, 0, 0.2)), {}, IS(OVER_IF(r, 5, kIds.at(r) > 0, SUM(t, 4, surprise(a, r, t) * smoothed(r, t))).mean()), kTakesMasks},
      {"cross_entropy_weighted", {scores, probability({n})}, LACUNA(cross_entropy(a, ids, {.weight = b, .label_smoothing = 0.2})), TORCH(cross_entropy_loss(a, ids, b.detach(), kMean, -100, 0.2)), {}, IS(SUM(r, 5, SUM(t, 4, b(t) * surprise(a, r, t) * smoothed(r, t))) / SUM(r, 5, b(kIds.at(r)))), kOptionalArguments | kTakesMasks},
      {"cross_entropy_grid", {strided({q, n, 2})}, LACUNA(cross_entropy(a, beside_ones(ids), {kNone})), TORCH(cross_entropy_loss(a, beside_ones(ids), {}, kNone)), {q, 2}, IS(OVER(t, 4, a(i, t, j)).log_sum_exp() - a(i, j == 0 ? kIds.at(i) : 1, j)), kTakesMasks},
      {"cross_entropy_probabilities", {scores, probability({q, n})}, LACUNA(cross_entropy(a, b)), TORCH(cross_entropy_loss(a, b)), {}, IS(SUM(r, 5, SUM(t, 4, b(r, t) * surprise(a, r, t))) / 5), kTakesMasks},
      {"cross_entropy_probabilities_weighted", {scores, probability({q, n}), probability({n})}, LACUNA(cross_entropy(a, b, {.reduction = kNone, .weight = c, .label_smoothing = 0.2})), TORCH(cross_entropy_loss(a, b, c, kNone, -100, 0.2)), {q}, IS(SUM(t, 4, c(t) * (0.8 * b(i, t) + 0.05) * surprise(a, i, t))), kOptionalArguments | kHasNoMasks},
      {"margin_ranking_loss", {d, d, d}, LACUNA(margin_ranking_loss(a, b, c, {kNone, 0.4})), TORCH(margin_ranking_loss(a, b, c, 0.4, kNone)), same, IS(std::max(0.4 - c * (a - b), 0.0)), kHasNoMasks},
      {"cosine_embedding_loss", {scores, scores}, LACUNA(cosine_embedding_loss(a, b, signs_by_id(ids, a), {kNone, -0.2})), TORCH(cosine_embedding_loss(a, b, signs_by_id(ids, a), -0.2, kNone)), {q}, IS(i == 3 ? 1 - cosine(a, i, b, i) : std::max(cosine(a, i, b, i) + 0.2, 0.0)), kHasNoMasks},
      {"multi_margin_loss", {scores}, LACUNA(multi_margin_loss(a, ids, {kNone, 0.5, 2})), TORCH(multi_margin_loss(a, ids, 2, 0.5, {}, kNone)), {q}, IS(SUM(t, 4, (t != kIds.at(i)) * std::pow(std::max(0.5 - a(i, kIds.at(i)) + a(i, t), 0.0), 2)) / 4), kHasNoMasks},
      {"triplet_margin_loss", {d, d, d}, LACUNA(triplet_margin_loss(a, b, c, {.reduction = kNone, .swap = true})), TORCH(triplet_margin_loss(a, b, c, 1, 2, 1e-6, true, kNone)), {m}, IS(std::max(1 + distance(a, i, b, i, 2, 1e-6) - std::min(distance(a, i, c, i, 2, 1e-6), distance(b, i, c, i, 2, 1e-6)), 0.0)), kHasNoMasks},

      // Lengths and distances.
      {"normalize", {d}, LACUNA(normalize(a)), TORCH(F::normalize(a)), same, IS(a / std::sqrt(SUM(t, 4, a(i, t) * a(i, t))))},
      {"cosine_similarity", {d, strided({1, n})}, OP(cosine_similarity(a, b)), {m}, IS(cosine(a, i, b, 0))},
      {"pairwise_distance", {d, d}, OP(pairwise_distance(a, b)), {m}, IS(distance(a, i, b, i, 2, 1e-6))},
      {"cdist", {strided({m, 2 * w}), strided({q, 2 * w})}, OP(cdist(a, b)), {m, q}, IS(distance(a, i, b, j, 2)), kHasNoMasks},
      {"cdist_1", {strided({m, 2 * w}), strided({q, 2 * w})}, OP(cdist(a, b, 1)), {m, q}, IS(distance(a, i, b, j, 1)), kHasNoMasks},

      // Views, parts and joins.
      {"reshape", {d}, OP(a.reshape({-1, 2})), {m * n / 2, 2}, IS(a.flat(2 * i + j))},
      {"flatten", {cube}, OP(a.flatten(1)), {m, 2 * h}, IS(a.flat(6 * i + j))},
      {"squeeze", {strided({m, 1})}, OP(a.squeeze().unsqueeze(0)), {1, m}, IS(a(j, 0))},
      {"permute", {cube}, OP(a.permute({1, 2, 0})), {h, 2, m}, IS(a(k, i, j))},
      {"transpose", {d}, OP(a.t()), {n, m}, IS(a(j, i))},
      {"expand", {strided({m, 1})}, OP(a.expand({2, -1, 2})), {2, m, 2}, IS(a)},
      {"narrow", {d}, OP(a.narrow(1, 1, 2)), {m, 2}, IS(a(i, j + 1))},
      {"slice", {d}, OP(a.slice(1, 1, 9, 2)), {m, 2}, IS(a(i, 2 * j + 1))},
      {"select", {d}, OP(a.select(1, -1)), {m}, IS(a(i, 3))},
      {"cat", {d, strided({m, 1})}, OP(cat({a, b, a}, 1)), {m, 2 * n + 1}, IS(j == 4 ? b(i, 0) : a(i, j % 5))},
      {"stack", {d, d}, OP(stack({a, b}, -1)), {m, n, 2}, IS(k == 0 ? a(i, j) : b(i, j))},
      {"split", {source}, OP(nth(a.split(2, 1), 1) * nth(a.chunk(3, 1), 2).sum(1, true)), {m, 2}, IS(a(i, j + 2) * a(i, 4))},
      {"unbind", {cube}, OP(stack(a.unbind(1))), {h, m, 2}, IS(a(j, i, k))},
      {"tril", {cube}, OP(a.tril(-1)), {m, h, 2}, IS(a * (k < j))},
      {"triu", {d}, OP(a.triu()), same, IS(a * (j >= i))},
      {"diagonal", {cube}, OP(a.diagonal(1, 2, 1)), {m, 2}, IS(a(i, j + 1, j))},
      {"diag_of_matrix", {d}, OP(diag(a, 1)), {m}, IS(a(i, i + 1))},
      {"diag_of_vector", {strided({m})}, OP(diag(a, -1)), {m + 1, m + 1}, IS(i == j + 1 ? a(j) : 0)},
      {"unflatten", {d}, OP(a.unflatten(1, {2, a.size(1) / 2}).movedim(0, 2)), {2, n / 2, m}, IS(a(k, 2 * i + j))},
      {"meshgrid", {strided({m}), row}, OP(stack(meshgrid({a, b}, "xy"))), {2, n, m}, IS(i == 0 ? a(k) : b(j))},
      {"pad", {d}, OP(pad(a, {2, -1, 0, 1}, "constant", 7)), {m + 1, n + 1}, IS(i == a.size(0) || j < 2 ? 7 : a(i, j - 2))},
      {"pad_reflect", {strided({2, n})}, OP(pad(a, {2, 1}, "reflect")), {2, n + 3}, IS(a(i, j == 6 ? 2 : std::abs(j - 2)))},
      {"pad_replicate", {strided({2, n})}, OP(pad(a, {2, 1}, "replicate")), {2, n + 3}, IS(a(i, std::clamp(j - 2, 0, 3)))},
      {"pad_circular", {strided({2, n})}, OP(pad(a, {2, 1}, "circular")), {2, n + 3}, IS(a(i, wrapped(j - 2, 4)))},
      {"roll", {d}, OP(a.roll({1, -6}, {0, 1})), same, IS(a(wrapped(i - 1, 3), wrapped(j + 6, 4)))},
      {"roll_flat", {d}, OP(a.roll(5)), same, IS(a.flat(wrapped(4 * i + j - 5, 12)))},
      {"flip", {d}, OP(a.flip(1)), same, IS(a(i, 3 - j))},
      {"flip_rows", {d}, OP(a.flip(0)), same, IS(a(2 - i, j))},
      {"repeat", {d}, OP(a.repeat({2, 1, 2})), {2, m, 2 * n}, IS(a(j, k % 4))},
      {"repeat_interleave", {d}, OP(a.repeat_interleave(2, 1)), {m, 2 * n}, IS(a(i, j / 2))},
      {"repeat_interleave_rows", {scores}, OP(a.repeat_interleave(ids % 3, 0)), {7, n}, IS(a(std::array{0, 0, 2, 2, 3, 4, 4}.at(i), j))},
      {"block_diag", {d, row}, OP(block_diag({a, b})), {m + 1, 2 * n}, IS(i < a.size(0) ? (j < 4 ? a(i, j) : 0) : j < 4 ? 0 : b(j - 4))},

      // Indexing. Without clone(), an expanded index names whole slices.
      {"index_select", {d}, OP(a.index_select(1, ids)), {m, q}, IS(a(i, kIds.at(j)))},
      {"index_select_rows", {tall}, OP(a.index_select(0, ids)), {q, m}, IS(a(kIds.at(i), j))},
      {"index_add", {d, source}, OP(a.index_add(1, ids, b)), same, IS(a + arriving(b, i, j).sum())},
      {"index_add_rows", {tall, strided({q, m})}, OP(a.index_add(0, ids, b)), {n, m}, IS(a + arriving_in_row(b, i, j).sum())},
      {"gather", {strided({n, h})}, OP(a.gather(0, beside_ones(ids))), {q, 2}, IS(a(j == 0 ? kIds.at(i) : 1, j))},
      {"gather_labels", {scores}, OP(a.gather(1, ids.unsqueeze(1))), {q, 1}, IS(a(i, kIds.at(i)))},
      {"gather_slices", {d}, OP(a.gather(1, ids.expand({a.size(0), -1}))), {m, q}, IS(a(i, kIds.at(j)))},
      {"scatter", {d, source}, OP(a.scatter(1, ids.expand_as(b).clone(), b)), same, IS(j == 3 ? a(i, j) : arriving(b, i, j).all.back())},
      {"scatter_add", {d, source}, OP(a.scatter_add(1, ids.expand_as(b).clone(), b)), same, IS(a + arriving(b, i, j).sum())},
      {"scatter_add_slices", {d, source}, OP(a.scatter_add(1, ids.expand_as(b), b)), same, IS(a + arriving(b, i, j).sum())},
      {"scatter_add_rows", {tall, strided({q, m})}, OP(a.scatter_add(0, ids.unsqueeze(1).expand_as(b), b)), {n, m}, IS(a + arriving_in_row(b, i, j).sum())},
      {"scatter_mean", {d, source}, OP(a.scatter_reduce(1, ids.expand_as(b), b, "mean")), same, IS(joined(arriving(b, i, j), a).mean())},
      {"scatter_prod", {d, source}, OP(a.scatter_reduce(1, ids.expand_as(b).clone(), b, "prod")), same, IS(a * arriving(b, i, j).product())},
      {"scatter_amax", {d, source}, OP(a.scatter_reduce(1, ids.expand_as(b), b, "amax", false)), same, IS(j == 3 ? a(i, j) : arriving(b, i, j).max())},
      {"scatter_amax_rows", {tall, strided({q, m})}, OP(a.scatter_reduce(0, ids.unsqueeze(1).expand_as(b), b, "amax")), {n, m}, IS(joined(arriving_in_row(b, i, j), a).max())},
      {"scatter_amin", {d, source}, OP(a.scatter_reduce(1, ids.expand_as(b).clone(), b, "amin")), same, IS(joined(arriving(b, i, j), a).min())},
      {"scatter_number", {d}, OP(a.scatter(1, ids.expand({a.size(0), -1}).clone(), 7)), same, IS(j == 3 ? a(i, j) : 7)},
      {"scatter_add_", {d, source}, OP(a.clone().scatter_add_(1, ids.expand_as(b).clone(), b)), same, IS(a + arriving(b, i, j).sum())},
      {"take_along_dim", {d}, OP(take_along_dim(a, ids.unsqueeze(0), 1)), {m, q}, IS(a(i, kIds.at(j)))},
      {"index_copy", {tall, strided({2, m})}, OP(a.index_copy(0, tensor(Shape{3, 1}), b)), {n, m}, IS(i % 2 == 0 ? a(i, j) : b(i == 1, j))},
      {"index_fill", {d, strided({})}, OP(a.index_fill(1, tensor(Shape{3, 1}), b)), same, IS(j % 2 == 0 ? a(i, j) : b)},
      {"index_add_", {tall, strided({q, m})}, OP(a.clone().index_add_(0, ids, b)), {n, m}, IS(a + arriving_in_row(b, i, j).sum())},
      {"masked_select", {d}, OP(a.masked_select(arange(a.size(1)) % 2 == 1)), {m * n / 2}, IS(a.flat(2 * i + 1))},
      {"index_view", {cube}, OP(a.index({Ellipsis, None, Slice(1, None), -1})), {m, 1, h - 1}, IS(a(i, k + 1, 1))},
      {"index_rows", {tall}, OP(a.index({ids - a.size(0)})), {q, m}, IS(a(kIds.at(i), j))},
      {"index_pairs", {scores}, OP(a.t().index({ids.unsqueeze(1), ids})), {q, q}, IS(a(kIds.at(j), kIds.at(i)))},
      {"index_apart", {strided({n, m, 2})}, OP(a.index({ids, Slice(), ids % 2})), {q, m}, IS(a(kIds.at(i), j, kIds.at(i) % 2))},
      {"index_mask", {source}, OP(a.index({Slice(), ids % 2 == 0})), {m, 4}, IS(a(i, j + (j == 3)))},
      {"index_put_view", {d, strided({m, 1})}, OP(a.clone().index_put_({Slice(), Slice(1, None, 2)}, b)), same, IS(j % 2 == 0 ? a(i, j) : b(i, 0))},
      {"index_put_mask", {d}, OP(a.clone().index_put_({a < 0}, 7)), same, IS(a < 0 ? 7 : a(i, j))},
      {"index_put_rows", {tall, strided({q, m})}, OP(a.clone().index_put_({ids}, b)), {n, m}, IS(i == 3 ? a(i, j) : b(last_with(i), j))},
      {"index_put_sum", {strided({n, n}), strided({q})}, OP(a.index_put({ids, ids}, b, true)), {n, n}, IS(a + SUM(t, 5, b(t) * (i == j && i == kIds.at(t))))},

      // Products and lookups.
      {"matmul", {d, strided({n, q})}, OP(matmul(a, b)), {m, q}, IS(SUM(t, 4, a(i, t) * b(t, j))), kHasNoMasks},
      {"matvec", {d, row}, OP(matmul(a, b)), {m}, IS(SUM(t, 4, a(i, t) * b(t))), kHasNoMasks},
      {"matmul_vectors", {strided({m}), d, row}, OP(dot(matmul(a, b), c)), {}, IS(SUM(r, a.size(0), SUM(t, 4, a(r) * b(r, t) * c(t)))), kSeveralSteps},
      {"matmul_batches", {cube, strided({2, 1, 2, 2})}, OP(matmul(a, b)), {2, m, h, 2}, IS(SUM(t, 2, a(j, k, t) * b(i, 0, t, l))), kHasNoMasks},
      {"matmul_transposed", {d, d}, OP(mm(a, b.t())), {m, m}, IS(SUM(t, 4, a(i, t) * b(j, t))), kHasNoMasks},
      {"bmm", {strided({m, 2 * w, w}), strided({m, w, w})}, OP(bmm(a, b)), {m, 2 * w, w}, IS(SUM(t, 2, a(i, j, t) * b(i, t, k))), kHasNoMasks},
      {"cholesky", {strided({m, w, w})}, LACUNA(cholesky(definite(a))), TORCH(linalg_cholesky(definite(a))), {m, w, w}, IS(TwoByTwo(a, i).cholesky(j, k)), kSeveralSteps | kHasNoMasks},
      {"inverse", {strided({m, w, w})}, OP(inverse(definite(a))), {m, w, w}, IS(TwoByTwo(a, i).inverse(j, k)), kSeveralSteps | kHasNoMasks},
      {"logdet", {strided({m, w, w})}, OP(logdet(definite(a))), {m}, IS(std::log(TwoByTwo(a, i).determinant())), kSeveralSteps | kHasNoMasks},
      {"eigh", {strided({m, w, w})}, LACUNA(std::get<0>(eigh(definite(a)))), TORCH(std::get<0>(linalg_eigh(definite(a)))), {m, w}, IS(TwoByTwo(a, i).eigenvalue(j)), kSeveralSteps | kHasNoMasks},
      {"solve_batch", {strided({m, w, w}), strided({m, w, 1})}, LACUNA(solve(definite(a), b)), TORCH(linalg_solve(definite(a), b)), {m, w, 1}, IS(SUM(t, 2, TwoByTwo(a, i).inverse(j, t) * b(i, t, 0))), kSeveralSteps | kHasNoMasks},
      {"addmm", {strided({q}), d, strided({n, q})}, OP(addmm(a, b, c, 0.5, 2)), {m, q}, IS(a / 2 + 2 * SUM(t, 4, b(i, t) * c(t, j))), kHasNoMasks},
      {"outer", {strided({m}), row}, OP(outer(a, b)), same, IS(a(i) * b(j))},
      {"kron", {strided({m, h}), strided({2, 2})}, OP(kron(a.contiguous(), b)), {2 * m, 2 * h}, IS(a(i / 2, j / 2) * b(i % 2, j % 2))},
      {"einsum", {d, strided({2, w, n})}, OP(einsum("ij,bkj->bik", {a, b})), {2, m, w}, IS(SUM(t, 4, a(j, t) * b(i, k, t))), kHasNoMasks},
      {"einsum_chain", {d, strided({n, q}), strided({q})}, OP(einsum("ij,jk,k", {a, b, c})), {m}, IS(SUM(t, 4, SUM(u, 5, a(i, t) * b(t, u) * c(u)))), kHasNoMasks},
      {"einsum_diagonal", {strided({n, n}), d}, OP(einsum("jj,...j->...", {a, b})), {m}, IS(SUM(t, 4, a(t, t) * b(i, t))), kHasNoMasks},
      {"attention_dense", {strided({1, 2, m, w}), strided({1, 2, n, w}), strided({1, 2, n, w})}, OP(scaled_dot_product_attention(a, b, c)), {1, 2, m, w}, IS(attended(4, [&](int t) { return SUM(u, 2, a(0, j, k, u) * b(0, j, t, u)) / std::sqrt(2); }, [&](int t) { return c(0, j, t, l); })), kHasNoMasks | kSaturates},
      {"attention_causal", {strided({1, 2, m, w}), strided({1, 2, n, w}), strided({1, 2, n, w})}, LACUNA(scaled_dot_product_attention(a, b, c, {}, {.is_causal = true, .scale = 0.5})), TORCH(scaled_dot_product_attention(a, b, c, {}, 0, true, 0.5)), {1, 2, m, w}, IS(attended(k + 1, [&](int t) { return SUM(u, 2, a(0, j, k, u) * b(0, j, t, u)) / 2; }, [&](int t) { return c(0, j, t, l); })), kHasNoMasks | kSaturates},
      {"linear_batches", {cube, strided({n, 2}), row}, OP(linear(a, b, c)), {m, h, n}, IS(SUM(t, 2, a(i, j, t) * b(k, t)) + c), kOptionalArguments | kHasNoMasks},
      {"linear", {d, scores, strided({q})}, OP(linear(a, b, c)), {m, q}, IS(SUM(t, 4, a(i, t) * b(j, t)) + c), kOptionalArguments | kHasNoMasks},
      {"embedding", {tall}, LACUNA(embedding(a, ids)), TORCH(embedding(a, ids, -1, false, kSparseGradient)), {q, m}, IS(a(kIds.at(i), j))},
      {"embedding_padded", {table}, OP(embedding(a, ids, 1) * (ids != 1).unsqueeze(1)), {q, w}, IS(i == 3 ? 0 : a(kIds.at(i), j))},
      {"embedding_tied", {table}, OP(linear(embedding(a, ids), a)), {q, n}, IS(SUM(t, 2, a(kIds.at(i), t) * a(j, t))), kHasNoMasks},
      {"embedding_of_product", {table, strided({})}, OP(embedding(a * b, ids)), {q, w}, IS(a(kIds.at(i), j) * b)},
      {"embedding_of_quotient", {table, positive({})}, OP(embedding(a / b, ids)), {q, w}, IS(a(kIds.at(i), j) / b)},
      {"embedding_of_sum", {table, strided({w}), strided({n, 1})}, OP(embedding(a + b - c, ids)), {q, w}, IS(a(kIds.at(i), j) + b - c(kIds.at(i), 0))},
      {"bag_sum", {tall, strided({q})}, LACUNA(embedding_bag(a, ids, offsets, {Reduce::kSum, b})), TORCH(std::get<0>(embedding_bag(a, ids, offsets, false, 0, kSparseGradient, b))), {h, m}, IS(SUM(t, 5, is_in_bag(t, i) * b(t) * a(kIds.at(t), j))), kOptionalArguments | kHasNoMasks},
      {"bag_mean", {table}, LACUNA(embedding_bag(a, ids, offsets)), TORCH(std::get<0>(embedding_bag(a, ids, offsets, false, 1, kSparseGradient))), {h, w}, IS(OVER_IF(t, 5, is_in_bag(t, i), a(kIds.at(t), j)).or_zero(&Terms::mean))},
      {"bag_max", {table}, LACUNA(embedding_bag(a, ids, offsets, {Reduce::kMax})), TORCH(std::get<0>(embedding_bag(a, ids, offsets, false, 2))), {h, w}, IS(OVER_IF(t, 5, is_in_bag(t, i), a(kIds.at(t), j)).or_zero(&Terms::max)), kTakesMasks},
      {"bag_padded", {table}, LACUNA(embedding_bag(a, ids, offsets, {.padding_idx = 2})), TORCH(std::get<0>(embedding_bag(a, ids, offsets, false, 1, kSparseGradient, {}, false, 2))), {h, w}, IS(i == 1 ? 0 : a(i / 2, j))},

      // Making sparse tensors.
      {"sparse_coo_tensor", {strided({q})}, OP(sparse_coo_tensor(stack({ids, ids}), a, {ids.numel(), ids.numel()})), {q, q}, IS(SUM(t, 5, a(t) * (i == j && i == kIds.at(t))))},
      {"sparse_bsr_tensor", {strided({2, 2, n})}, LACUNA(sparse_bsr_tensor(tensor({0, 1, 2}), tensor({1, 0}), a, {4, 2 * a.size(2)})), kNotInTorch, {4, 2 * n}, IS(a(i / 2, i % 2, j % 4) * (i / 2 != j / 4))},
      {"sparse_csr_tensor", {strided({q, m})}, LACUNA(sparse_csr_tensor(tensor({0, 3, 5}), ids, a, {2, 3, a.size(1)})), kNotInTorch, {2, 3, m}, IS(SUM(t, 5, a(t, k) * (i == t / 3 && j == kIds.at(t))))},
      {"sparse_csc_tensor", {strided({q})}, LACUNA(sparse_csc_tensor(tensor({0, 3, 5}), ids, a, {3, 2})), kNotInTorch, {3, 2}, IS(SUM(t, 5, a(t) * (j == t / 3 && i == kIds.at(t))))},
      {"sparse_diag", {strided({m})}, LACUNA(sparse_diag(a) + sparse_eye(a.size(0), a.options())), kNotInTorch, {m, m}, IS(i == j ? a + 1 : 0)},
      {"dense_to_sparse", {d}, OP(a.to_sparse_csc()), same, IS(a)},
      {"dense_to_sparse_rows", {d}, OP(a.to_sparse(1)), same, IS(a)},
  };
  // clang-format on
}

}  // namespace table
