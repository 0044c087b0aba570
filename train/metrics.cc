#include "lacuna/train/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/ranking.h"
#include "lacuna/tensor/dense/copy.h"

namespace lacuna::metrics {
namespace {

template <class T>
std::vector<T> on_host(std::string_view op, const Tensor& x) {
  const DenseTensor host = dense::contiguous(dense::to_device(dense_of(op, x), kCPU), kDTypeOf<T>);
  return {host.data<T>(), host.data<T>() + host.numel()};
}

// Returns the scores outside the graph.
Tensor checked_scores(std::string_view op, const Tensor& scores) {
  Tensor plain(dense_of(op, scores));
  if (plain.numel() == 0) fail(op, "there is nothing to measure in shape ", plain.sizes());
  if (std::isnan(plain.amax().item<double>())) fail(op, "a score is NaN");
  return plain;
}

void check_same_shape(std::string_view op, IntArrayRef scores, const Tensor& truth) {
  if (value_of(op, truth).sizes() != scores)
    fail(op, "the predictions have shape ", scores, ", but the truth has shape ", truth.sizes());
}

// Averages `measure(gains, relevant)` over the rows with a relevant item. `gains` has the relevance
// of the row's best k items in their order, and `relevant` has all positive ones.
template <class Measure>
double mean_over_queries(std::string_view op, const Tensor& scores, const Tensor& relevance,
                         int64_t k, const Measure& measure) {
  internal::check_dim(op, "the tensor of scores", scores, 2);
  check_same_shape(op, scores.sizes(), relevance);
  if (k < 1) fail(op, "k must be positive, not ", k);
  k = smaller(k, scores.size(1));
  const auto [top_scores, top_items] = topk(checked_scores(op, scores), k);
  const auto best = on_host<int64_t>(op, where(top_scores == -INFINITY, -1, top_items));

  const Tensor plain = internal::constant(op, relevance);
  const Tensor truth =
      (plain.is_sparse() ? internal::with_sparse_dim(op, plain, 2) : plain).to_sparse_csr();
  const auto offsets = on_host<int64_t>(op, truth.crow_indices());
  const auto items = on_host<int64_t>(op, truth.col_indices());
  const auto values = on_host<double>(op, truth.values());
  for (const double value : values) {
    if (value < 0 || !std::isfinite(value))
      fail(op, "a relevance must be finite and not negative, but one is ", value);
  }

  double total = 0;
  int64_t queries = 0;
  std::vector<double> gains(k);
  std::vector<double> relevant;
  for (int64_t row = 0; row < scores.size(0); ++row) {
    relevant.assign(values.begin() + offsets[row], values.begin() + offsets[row + 1]);
    std::erase(relevant, 0);
    if (relevant.empty()) continue;
    const auto end = items.begin() + offsets[row + 1];
    for (int64_t rank = 0; rank < k; ++rank) {
      const auto found = std::lower_bound(items.begin() + offsets[row], end, best[row * k + rank]);
      gains[rank] =
          found != end && *found == best[row * k + rank] ? values[found - items.begin()] : 0;
    }
    total += measure(gains, relevant);
    ++queries;
  }
  if (queries == 0) fail(op, "no row has a relevant item");
  return total / static_cast<double>(queries);
}

double discounted_sum(std::span<const double> gains) {
  double total = 0;
  for (size_t i = 0; i < gains.size(); ++i) total += gains[i] / std::log2(i + 2);
  return total;
}

}  // namespace

double accuracy(const Tensor& predictions, const Tensor& labels) {
  constexpr std::string_view kName = "accuracy";
  Tensor chosen = checked_scores(kName, predictions);
  if (chosen.dim() > 1 && chosen.dim() == dense_of(kName, labels).dim() + 1) {
    chosen = chosen.argmax(1);
  } else if (chosen.is_floating_point() && !equal(chosen, chosen.floor())) {
    fail(kName, "a prediction is not a whole number; compare the scores with a threshold first");
  }
  check_same_shape(kName, chosen.sizes(), labels);
  check_same_device(kName, chosen.device(), labels.device());
  return (chosen == labels).sum().item<double>() / static_cast<double>(labels.numel());
}

double auc(const Tensor& scores, const Tensor& labels) {
  constexpr std::string_view kName = "auc";
  const auto [sorted, order] = sort(checked_scores(kName, scores).flatten());
  check_same_shape(kName, scores.sizes(), labels);
  const auto truth = on_host<double>(kName, labels);
  const auto places = on_host<int64_t>(kName, order);
  const auto rises = on_host<uint8_t>(kName, sorted.slice(0, 1) != sorted.slice(0, 0, -1));

  // Each positive sample wins against the negative ones below its tie, and half of those in it.
  double wins = 0;
  double negatives = 0;
  double tied[2] = {};  // by label
  for (size_t i = 0; i < places.size(); ++i) {
    const double label = truth[places[i]];
    if (label != 0 && label != 1) fail(kName, "label ", places[i], " is ", label, ", not 0 or 1");
    ++tied[label == 1];
    if (i < rises.size() && !rises[i]) continue;
    wins += tied[1] * (negatives + tied[0] / 2);
    negatives += tied[0];
    tied[0] = tied[1] = 0;
  }
  const double positives = static_cast<double>(places.size()) - negatives;
  if (positives == 0 || negatives == 0) fail(kName, "all labels are ", truth[0]);
  return wins / (positives * negatives);
}

double recall_at_k(const Tensor& scores, const Tensor& relevance, int64_t k) {
  const auto recall = [](const std::vector<double>& gains, const std::vector<double>& relevant) {
    return static_cast<double>(std::ssize(gains) - std::ranges::count(gains, 0)) /
           static_cast<double>(relevant.size());
  };
  return mean_over_queries("recall_at_k", scores, relevance, k, recall);
}

double ndcg_at_k(const Tensor& scores, const Tensor& relevance, int64_t k) {
  const auto ndcg = [](const std::vector<double>& gains, std::vector<double>& relevant) {
    std::ranges::sort(relevant, std::greater());
    relevant.resize(gains.size());
    return discounted_sum(gains) / discounted_sum(relevant);
  };
  return mean_over_queries("ndcg_at_k", scores, relevance, k, ndcg);
}

}  // namespace lacuna::metrics
