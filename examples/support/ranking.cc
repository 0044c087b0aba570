#include "examples/support/ranking.h"

#include <algorithm>
#include <cmath>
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

double recall(const Tensor& embeddings, const Interactions& data) {
  const std::vector<Tensor> tables = embeddings.detach().split_with_sizes(data.train.sizes());
  const Tensor wanted = data.test.sum(1);
  double total = 0;
  for (int64_t start = 0; start < data.train.size(0); start += kUsersAtOnce) {
    const auto rows_of = [&](const Tensor& x) { return x.slice(0, start, start + kUsersAtOnce); };
    const Tensor scores = lc::linear(rows_of(tables[0]), tables[1]);
    scores -= rows_of(data.train) * HUGE_VAL;
    const Tensor best = std::get<1>(scores.topk(std::min(kRecommended, data.train.size(1))));
    const Tensor owner = lc::arange(best.size(0)).unsqueeze(1).expand_as(best);
    const Tensor recommended = lc::sparse_coo_tensor(lc::stack({owner, best}).flatten(1),
                                                     lc::ones(best.numel()), scores.sizes());
    const Tensor hits = (recommended * rows_of(data.test)).sum(1);
    total += (hits / rows_of(wanted).clamp_min(1)).sum().item<double>();
  }
  return total / (wanted > 0).sum().item<double>();
}

}  // namespace examples
