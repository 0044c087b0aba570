#include "lacuna/train/nn/internal/largest_entries.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/span.h"

namespace lacuna::pruning {

double score_of(double value) { return std::isnan(value) ? HUGE_VAL : std::abs(value); }

std::span<Candidate> best_of(std::span<Candidate> candidates, int64_t count) {
  if (count >= std::ssize(candidates)) return candidates;
  std::ranges::nth_element(candidates, candidates.begin() + count, [](Candidate a, Candidate b) {
    return a.score != b.score ? a.score > b.score : a.place < b.place;
  });
  return candidates.first(count);
}

Tensor largest_entries(const Tensor& csr, int64_t count, int64_t group_width) {
  const Tensor values = csr.detach().values().to(kCPU, kDouble).contiguous();
  std::vector<Candidate> entries;
  entries.reserve(csr.nnz());
  for (const double value : as_span<const double>(values))
    entries.emplace_back(score_of(value), std::ssize(entries));

  const Tensor is_kept = zeros(csr.nnz(), dtype(kBool).device(kCPU));
  const auto keep_best = [&, flags = as_span<bool>(is_kept)](int64_t begin, int64_t end) {
    for (const Candidate& entry : best_of(std::span(entries).subspan(begin, end - begin), count))
      flags[entry.place] = true;
  };
  if (group_width == 0) {
    keep_best(0, csr.nnz());
  } else {
    const Tensor indices = csr.indices().cpu();
    const Tensor keys = indices[0] * csr.size(1) + indices[1] - indices[1] % group_width;
    const auto groups = as_span<const int64_t>(keys);
    for (int64_t begin = 0, end = 0; begin < csr.nnz(); begin = end) {
      while (end < csr.nnz() && groups[end] == groups[begin]) ++end;
      keep_best(begin, end);
    }
  }
  return internal::keep_entries(csr, is_kept.to(csr.device()));
}

void check_weight(std::string_view op, const Tensor& weight) {
  internal::check_dim(op, "a weight", weight, 2);
  internal::check_floating(op, weight);
  if (weight.is_sparse()) internal::as_matrix(op, weight);
  if (weight.is_meta()) fail(op, "a weight on the meta device has no values to choose by");
}

void replace_weights(std::string_view op, const std::vector<Tensor>& weights,
                     const std::function<Tensor(size_t)>& next) {
  const NoGradGuard no_grad;
  std::vector<Tensor> values;
  for (const Tensor& weight : weights) {
    check_weight(op, weight);
    if (!weight.is_leaf())
      fail(op, "weight ", values.size(), " is the result of an operation, not a leaf");
    values.push_back(next(values.size()));
  }
  for (const auto& [weight, value] : std::views::zip(weights, values)) weight.set_data(value);
}

}  // namespace lacuna::pruning
