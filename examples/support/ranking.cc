#include "examples/support/ranking.h"

#include <cmath>
#include <iostream>
#include <vector>

namespace examples {
namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kRecommended = 20;
constexpr int64_t kUsersAtOnce = 256;

}  // namespace

Tensor ranking_loss(const Tensor& rows) {
  const std::vector<Tensor> parts = rows.unbind();
  return -lc::log_sigmoid((parts[0] * (parts[1] - parts[2])).sum(1)).sum();
}

void print_ranking_quality(const Tensor& embeddings, const Interactions& data) {
  const std::vector<Tensor> tables = embeddings.detach().split_with_sizes(data.train.sizes());
  double users = 0;
  double ndcg = 0;
  double recall = 0;
  for (int64_t start = 0; start < data.train.size(0); start += kUsersAtOnce) {
    const auto rows_of = [&](const Tensor& x) { return x.slice(0, start, start + kUsersAtOnce); };
    const Tensor wanted = rows_of(data.test);
    const auto tested = (wanted.sum(1) > 0).sum().item<double>();
    if (tested == 0) continue;
    const Tensor scores = lc::linear(rows_of(tables[0]), tables[1]);
    scores -= rows_of(data.train) * HUGE_VAL;
    users += tested;
    ndcg += tested * lc::metrics::ndcg_at_k(scores, wanted, kRecommended);
    recall += tested * lc::metrics::recall_at_k(scores, wanted, kRecommended);
  }
  std::cout << "ndcg@20: " << ndcg / users << "\nrecall@20: " << recall / users << '\n';
}

}  // namespace examples
