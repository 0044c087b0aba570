#include "lacuna/autograd/ops/einsum.h"

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/contraction.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

using namespace internal;

namespace {

// Takes the diagonals of an operand, and drops the dimensions along which it is broadcast.
Factor as_factor(const Tensor& operand, const Labels& labels, const std::vector<int64_t>& sizes) {
  Factor x = {operand, labels};
  for (auto dim = std::ssize(labels); dim-- > 0;) {
    if (x.tensor.size(dim) == sizes[labels[dim]]) continue;
    x.tensor = x.tensor.squeeze(dim);
    x.labels.erase(dim);
  }
  for (int64_t dim = 0; dim < std::ssize(x.labels); ++dim) {
    const int64_t label = x.labels[dim];
    const int64_t twin = x.dim_of(label);
    if (twin == dim) continue;
    x.tensor = x.tensor.diagonal(0, twin, dim);
    x.labels.erase(dim);
    x.labels.erase(twin);
    x.labels.push_back(label);
    dim = 0;
  }
  return x;
}

// The factors that are still to be multiplied.
class Network {
 public:
  Network(std::vector<Factor> factors, const Equation& equation)
      : factors_(std::move(factors)), equation_(equation) {}

  Factor contract_all() {
    while (true) {
      for (size_t i = 0; i < factors_.size(); ++i)
        factors_[i] = sum_out(factors_[i], needed_beside(i, i));
      if (factors_.size() == 1) return factors_[0];
      if (!try_sampled_product()) contract_cheapest_pair();
    }
  }

 private:
  // The labels of the result, and of all factors but two.
  Labels needed_beside(size_t i, size_t j) const {
    Labels needed = equation_.result;
    for (size_t k = 0; k < factors_.size(); ++k) {
      if (k != i && k != j) needed = either(needed, factors_[k].labels);
    }
    return needed;
  }

  double volume(const Labels& labels) const {
    double count = 1;
    for (const int64_t label : labels) count *= static_cast<double>(equation_.sizes[label]);
    return count;
  }

  // An estimate of the multiplications, for entries that are spread evenly.
  double cost(const Factor& a, const Factor& b) const {
    const auto density = [&](const Factor& x) {
      return x.tensor.is_sparse()
                 ? static_cast<double>(value_of("einsum", x.tensor).stored().numel()) /
                       std::max(volume(x.labels), 1.0)
                 : 1;
    };
    return volume(either(a.labels, b.labels)) * density(a) * density(b);
  }

  // Looks for two dense factors whose product has only labels of a sparse one, and is larger than
  // either.
  bool try_sampled_product() {
    for (size_t j = 0; j < factors_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        const Factor& a = factors_[i];
        const Factor& b = factors_[j];
        const Labels all = either(a.labels, b.labels);
        const Labels kept = among(all, needed_beside(i, j));
        if (a.tensor.is_sparse() || b.tensor.is_sparse() || kept.size() == all.size() ||
            all.size() == std::max(a.labels.size(), b.labels.size()))
          continue;
        const auto mask = std::ranges::find_if(factors_, [&](const Factor& x) {
          return x.tensor.is_sparse() && apart(kept, x.labels).empty();
        });
        if (mask == factors_.end()) continue;
        *mask = contract_at_entries(*mask, a, b);
        for (const size_t used : {j, i})
          factors_.erase(factors_.begin() + static_cast<ptrdiff_t>(used));
        return true;
      }
    }
    return false;
  }

  void contract_cheapest_pair() {
    std::pair<size_t, size_t> best = {0, 1};
    for (size_t j = 2; j < factors_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        if (cost(factors_[i], factors_[j]) < cost(factors_[best.first], factors_[best.second]))
          best = {i, j};
      }
    }
    const auto [i, j] = best;
    factors_[i] = contract(factors_[i], factors_[j], needed_beside(i, j));
    factors_.erase(factors_.begin() + static_cast<ptrdiff_t>(j));
  }

  std::vector<Factor> factors_;
  const Equation& equation_;
};

bool has_sparse_result(const std::vector<Factor>& factors, const Labels& result) {
  const auto is_sparse = [](const Factor& x) { return x.tensor.is_sparse(); };
  if (factors.size() > 1 && !result.empty() && std::ranges::all_of(factors, is_sparse)) return true;
  return std::ranges::any_of(
      factors, [&](const Factor& x) { return is_sparse(x) && apart(x.labels, result).empty(); });
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  constexpr std::string_view kOp = "einsum";
  const Traced traced(kOp);
  std::vector<IntArrayRef> shapes;
  for (const Tensor& operand : operands) {
    check_same_dtype_and_device(kOp, operands[0], operand);
    shapes.push_back(operand.sizes());
  }
  const Equation parsed(equation, shapes);
  const bool is_product = operands.size() > 1 && std::ranges::none_of(operands, &Tensor::is_sparse);
  const DType given = operands[0].dtype();
  const bool lowers = is_product && autocasts(given);
  const DType dtype = lowers ? get_autocast_dtype() : reduced_dtype(given);
  const AutocastGuard precision(lowers ? dtype : kFloat);
  const bool only_moves = operands.size() == 1 && apart(parsed.operands[0], parsed.result).empty();
  std::vector<Factor> factors;
  for (const auto& [operand, labels] : std::views::zip(operands, parsed.operands))
    factors.push_back(as_factor(only_moves || lowers ? operand : operand.to(compute_dtype(dtype)),
                                labels, parsed.sizes));

  const bool is_sparse = has_sparse_result(factors, parsed.result);
  Factor product = Network(std::move(factors), parsed).contract_all();
  if (!is_sparse) product.tensor = product.tensor.to_dense();
  Tensor result = product.arranged(parsed.result);
  if (only_moves) return result;
  if (is_floating_point(dtype)) return shaped(result.to(dtype), result.sizes());
  const engine::Value& value = value_of(kOp, result);
  return Tensor(value.with_stored(dense::narrowed(kOp, value.stored(), dtype)));
}

}  // namespace lacuna
